package main

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const repository = "../.."

var (
	fencedBlock = regexp.MustCompile("(?s)```.*?```")
	codeSpan    = regexp.MustCompile("``.+?``|`[^`]+`")
)

// pages returns the text of the manual's pages, by path.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*/README.md"} {
		paths, _ := fs.Glob(os.DirFS(repository), pattern)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(filepath.Join(repository, path))
			if err != nil {
				t.Fatal(err)
			}
			texts[filepath.FromSlash(path)] = string(text)
		}
	}
	return texts
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for line := range strings.Lines(fencedBlock.ReplaceAllString(page, "")) {
		if strings.HasPrefix(line, "#") {
			title := strings.ToLower(strings.TrimSpace(strings.TrimLeft(line, "#")))
			names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-"))
		}
	}
	return names
}

func TestDocsLinkToWhatExists(t *testing.T) {
	all, link := pages(t), regexp.MustCompile(`\]\(([^):]+)\)`)
	inREADME := map[string]bool{}
	for path, page := range all {
		prose := codeSpan.ReplaceAllString(fencedBlock.ReplaceAllString(page, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil || anchor != "" && !slices.Contains(anchors(all[target]), anchor) {
				t.Errorf("%s links to %s, which does not exist", path, match[1])
			}
			inREADME[target] = inREADME[target] || path == "README.md"
		}
	}
	for path := range all {
		if strings.HasPrefix(path, "docs") && !inREADME[path] {
			t.Errorf("README.md does not link to %s", path)
		}
	}
}

// snippets returns a page's code spans, and the lines of its code blocks.
func snippets(page string) (found []string) {
	for _, block := range fencedBlock.FindAllString(page, -1) {
		found = append(found, strings.Split(strings.ReplaceAll(block, "\\\n", ""), "\n")...)
	}
	for _, span := range codeSpan.FindAllString(fencedBlock.ReplaceAllString(page, ""), -1) {
		found = append(found, strings.Join(strings.Fields(strings.Trim(span, "`")), " "))
	}
	return found
}

func TestDocsNameCommandsAndFlagsThatExist(t *testing.T) {
	root := new(app).rootCommand()
	var commands []*cobra.Command
	for queue := []*cobra.Command{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Commands()...) {
		queue[0].InitDefaultHelpFlag()
		commands = append(commands, queue[0])
	}
	// Realm's commands that we lack, and other programs' flags.
	notOurs := []string{"run gc", "run reconcile", "run migrate", "workflow migrate", "--ignore-scripts", "--git=false"}
	invocation := regexp.MustCompile(`(?:^|^\$ |[(/]|=\S+ )realm ([a-z-].*)|^((?:run|workflow|store|extension|agent|review|listen|serve|worker) .*|--[a-z].*)`)
	quotedOrAfter, flagName := regexp.MustCompile(`'[^']*'|"[^"]*"| [|#&].*`), regexp.MustCompile(`(?:^|[ \[(])--([a-z][a-z-]*[a-z])(-…)?`)
	named := map[*cobra.Command]bool{}
	for path, page := range pages(t) {
		for _, snippet := range snippets(page) {
			match := invocation.FindStringSubmatch(snippet)
			if match == nil || slices.Contains(notOurs, snippet) {
				continue
			}
			line := quotedOrAfter.ReplaceAllString(match[1]+match[2], "")
			cmd, rest, _ := root.Find(strings.Fields(line))
			if cmd.HasSubCommands() && len(rest) > 0 && rest[0][0] >= 'a' && rest[0][0] <= 'z' && !strings.HasPrefix(line, "-") {
				t.Errorf("%s names a command that does not exist: %s", path, snippet)
			}
			named[cmd] = true
			for _, flag := range flagName.FindAllStringSubmatch(line, -1) {
				has := func(c *cobra.Command) bool { return c.Flag(flag[1]) != nil }
				if flag[2] == "" && !has(cmd) && (cmd != root || !slices.ContainsFunc(commands, has)) {
					t.Errorf("%s names the flag --%s, which does not exist: %s", path, flag[1], snippet)
				}
			}
		}
	}
	for _, cmd := range commands {
		if !cmd.HasSubCommands() && !named[cmd] {
			t.Errorf("no page names %s", cmd.CommandPath())
		}
	}
}

func TestDocsGiveCommandsTheirArguments(t *testing.T) {
	whole, quoted := regexp.MustCompile(`(?m)^(?:\$ |\w+=\S+ )?realm ([^|#&\n]+)`), regexp.MustCompile(`'[^']*'|"[^"]*"`)
	for path, page := range pages(t) {
		blocks := strings.Join(fencedBlock.FindAllString(page, -1), "\n")
		for _, match := range whole.FindAllStringSubmatch(quoted.ReplaceAllString(blocks, "X"), -1) {
			cmd, rest, _ := new(app).rootCommand().Find(strings.Fields(match[1]))
			cmd.InitDefaultHelpFlag()
			err := cmd.Flags().ParseAll(rest, func(flag *pflag.Flag, value string) error {
				_ = flag.Value.Set(value) // it may be a placeholder
				flag.Changed = true
				return nil
			})
			if err = cmp.Or(err, cmd.ValidateArgs(cmd.Flags().Args())); err != nil {
				t.Errorf("%s: %s: %v", path, match[0], err)
			}
		}
	}
}
