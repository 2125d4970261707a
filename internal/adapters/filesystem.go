package adapters

import (
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func (c *call) filesystem() (none engine.AdapterResult, err error) {
	path := c.Params.Get("path").Text()
	switch {
	case c.Method != "fetch":
		return none, failed("not supported")
	case c.Operation != "read":
		return none, failed("unknown operation: %s", c.Operation)
	case strings.TrimSpace(path) == "":
		return none, newError("VALIDATION_EMPTY_VALUE", "VALIDATION", engine.ActionProvideInput, "path is required")
	case !filepath.IsAbs(path):
		return none, newError(engine.CodeInputSchema, "VALIDATION", engine.ActionProvideInput, "path must be absolute")
	}
	data, err := c.scope.Disk().ReadFile(path)
	switch {
	case broker.ByPolicy(err) != nil:
		return none, broker.ByPolicy(err)
	case projectfs.IsMissing(err):
		return none, newError("RESOURCE_FETCH_FAILED", "RESOURCE", engine.ActionProvideInput, "file not found: %s", path)
	case err != nil:
		return none, failed("%v", err)
	case policy.Size(len(data)) > c.limits.Output:
		return none, c.limits.OutputExceeded()
	}
	content := projectfs.DecodeText(data)
	return answer(200, jsonv.Object(
		text("content", content), text("path", path),
		jsonv.F("line_count", jsonv.Int(strings.Count(content, "\n")+1)), jsonv.F("size_bytes", jsonv.Int(len(content))),
	))
}
