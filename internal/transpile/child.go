package transpile

import (
	"os"
	"strings"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/palisade-dev/palisade/internal/isolate"
	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// childVariable marks the child process. Its value is the child's memory limit.
const childVariable = "REALM_TYPESCRIPT_CHILD"

const (
	maxOutput = 64 * policy.MiB
	maxReason = 500

	exitOutput = 11
)

type reply struct {
	Output
	Invalid *SyntaxError
}

func init() {
	isolate.Serve(childVariable, func(in Input) reply {
		answer := compile(in)
		if len(answer.Code)+len(answer.SourceMap) > int(maxOutput) {
			os.Exit(exitOutput)
		}
		return answer
	})
}

func options(in Input) api.TransformOptions {
	format := api.FormatDefault
	if in.CommonJS {
		format = api.FormatCommonJS
	}
	return api.TransformOptions{
		Loader:         api.LoaderTS,
		Format:         format,
		Platform:       api.PlatformNode,
		Target:         api.ES2024,
		Charset:        api.CharsetUTF8,
		KeepNames:      true,
		LegalComments:  api.LegalCommentsNone,
		Sourcefile:     "module.ts",
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		TsconfigRaw:    `{"compilerOptions":{"experimentalDecorators":true}}`,
		LogLevel:       api.LogLevelSilent,
	}
}

// Run as a legacy decorator, a standard one that wraps a method would be ignored
// without a word. So esbuild's helper gets a check, on the same line.
const (
	applyDecorated = "if (kind && result) __defProp("
	refuseStandard = `if (kind && typeof result === "function") throw new TypeError("The decorator of '" + String(key) + ` +
		`"' returned a function. As in Realm, only experimentalDecorators are supported."); `
)

func compile(in Input) reply {
	// The last such comment wins, so a map that the file names or holds is ignored.
	result := api.Transform(in.Source+"\n//# sourceMappingURL=none:", options(in))
	if len(result.Errors) > 0 {
		return reply{Invalid: syntaxError(in, result.Errors[0])}
	}
	return reply{Output: Output{Code: strings.Replace(string(result.Code), applyDecorated, refuseStandard+applyDecorated, 1), SourceMap: string(result.Map)}}
}

func syntaxError(in Input, message api.Message) *SyntaxError {
	invalid := &SyntaxError{Path: in.Path, Line: 1, Column: 1, Reason: safetext.Cut(message.Text, maxReason, "…")}
	at := message.Location
	if at == nil {
		return invalid
	}
	before := at.LineText[:min(at.Column, len(at.LineText))]
	invalid.Line = at.Line
	if at.LineText == "//# sourceMappingURL=none:" { // the end of the file as written
		invalid.Line, before = at.Line-1, in.Source[strings.LastIndexAny(in.Source, "\r\n")+1:]
	}
	invalid.Column = utf8.RuneCountInString(before) + 1
	return invalid
}
