package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/loader"
)

// baseline reads a saved report, or reviews an older copy of the project in the same way as this one.
func (s *subject) baseline(ctx context.Context, opts Options) (*facts.Report, error) {
	old, isReport, err := opts.older(s.TrustRoot)
	if err != nil {
		return nil, err
	} else if isReport {
		return readReport(old.Path)
	}
	j, err := examine(ctx, old)
	if err != nil {
		return nil, err
	}
	return j.report, unloaded(j.report)
}

// older returns the options for reviewing the baseline, or else the Path of its report.
func (opts Options) older(trustRoot string) (old Options, isReport bool, err error) {
	named, errNamed := filepath.Abs(opts.Baseline)
	path, errPath := filepath.Abs(opts.Path)
	info, err := os.Stat(named)
	if err = cmp.Or(errNamed, errPath, err); err != nil {
		return old, false, err
	}
	old = opts
	old.Path, old.Loader.Confiner = named, nil
	if !info.IsDir() && !strings.EqualFold(filepath.Ext(named), filepath.Ext(path)) {
		return old, true, nil
	}
	if info.IsDir() {
		// The folder stands for the trust root, or else for the folder of the reviewed file.
		rest, inside := projectfs.Under(trustRoot, path)
		if old.Path = filepath.Join(named, rest); !inside || !exists(old.Path) {
			old.Path = filepath.Join(named, filepath.Base(path))
		}
	}
	toRoot, _ := filepath.Rel(filepath.Dir(path), trustRoot)
	oldRoot := filepath.Join(filepath.Dir(old.Path), toRoot)
	if opts.Loader.Root != "" {
		old.Loader.Root = oldRoot
	}
	if opts.Fixtures != "" {
		fixtures, err := filepath.Abs(opts.Fixtures)
		if err != nil {
			return old, false, err
		}
		if rest, inside := projectfs.Under(trustRoot, fixtures); inside {
			if old.Fixtures = filepath.Join(oldRoot, rest); !exists(old.Fixtures) {
				old.Fixtures = ""
			}
		}
	}
	return old, false, nil
}

// withBaseline tells a Confiner of the baseline's files along with the project's.
type withBaseline struct {
	loader.Confiner
	opts Options
}

func (c withBaseline) BeforeReading(reach loader.Reach) error {
	// A baseline that cannot be used is reported in its turn.
	if old, isReport, err := c.opts.older(reach.TrustRoot); isReport {
		reach.Read = append(reach.Read, old.Path)
	} else if err == nil {
		root := cmp.Or(old.Loader.Root, projectfs.FindTrustRoot(filepath.Dir(old.Path)))
		reach.Read = append(reach.Read, root, old.Path, old.Fixtures)
	}
	return c.Confiner.BeforeReading(reach)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !projectfs.IsMissing(err)
}

func readReport(path string) (*facts.Report, error) {
	const limit = 256 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	data, err := projectfs.ReadAll(file, 0, limit)
	if err != nil {
		return nil, err
	}
	report := &facts.Report{}
	if err := json.Unmarshal([]byte(projectfs.DecodeText(data)), report); err != nil {
		return nil, fmt.Errorf("it is not a report from 'realm review --format json': %w", err)
	}
	if report.Version != facts.Version || report.Project.Path == "" {
		return nil, fmt.Errorf("it is not a version %d report from 'realm review --format json'", facts.Version)
	}
	return report, nil
}
