package broker

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// WriteFile opens a file with os.OpenFile's flags, and writes data to it.
func (s *Scope) WriteFile(path string, data []byte, flags int, perm fs.FileMode) error {
	file, err := s.openPath("writeFile", path, flags, perm)
	if err != nil {
		return err
	}
	return cmp.Or(file.Write(s, data, Here), file.Close())
}

// CopyFile copies a file that the project may read to a path that it may write.
func (s *Scope) CopyFile(from, to string, exclusive bool) error {
	source, err := s.openPath("copyFile", from, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // only read
	info, err := source.file.Stat()
	if err != nil || info.IsDir() {
		return source.entry.finish(cmp.Or(err, error(syscall.EISDIR)))
	}
	flags := os.O_WRONLY | os.O_CREATE
	if exclusive {
		flags |= os.O_EXCL
	}
	target, err := s.openPath("copyFile", to, flags, info.Mode())
	if err != nil {
		return err
	}
	return cmp.Or(target.useIn(s, func() error {
		if existing, err := target.file.Stat(); err != nil || os.SameFile(info, existing) {
			return err
		}
		if err := s.spend(info.Size()); err != nil {
			return err
		}
		copied, err := io.Copy(target.file, io.LimitReader(source.file, info.Size()))
		source.entry.addBytes(0, int(copied))
		target.entry.addBytes(int(copied), 0)
		return cmp.Or(err, target.file.Truncate(copied), target.file.Chmod(info.Mode().Perm()))
	}), target.Close())
}

// MakeDir makes one folder.
func (s *Scope) MakeDir(path string, perm fs.FileMode) error {
	return s.makeDir(s.resolve("mkdir", path, projectfs.Write, noFollow), perm)
}

// MakeTempDir makes a folder whose name was drawn at random, so that only its parent can be granted.
func (s *Scope) MakeTempDir(path string) error {
	use := s.resolve("mkdtemp", path, projectfs.Write, noFollow)
	use.grant = filepath.Dir(use.Path)
	return s.makeDir(use, 0o700)
}

func (s *Scope) makeDir(use fileUse, perm fs.FileMode) error {
	return s.changeFile(use, func(target projectfs.Target) error { return target.MakeDir(perm) })
}

// MakeDirs makes a folder and its missing parents, and returns how many it made.
// One that the project can see needs no grant.
func (s *Scope) MakeDirs(path string, perm fs.FileMode) (made int, err error) {
	use := s.resolve("mkdir", path, projectfs.Look, follow)
	if use.err == nil {
		if info, err := use.Stat(); err == nil && info.Mode.IsDir() {
			return 0, s.changeFile(use, func(projectfs.Target) error { return nil })
		}
	}
	if use = s.resolve("mkdir", path, projectfs.Write, noFollow); use.err == nil {
		if made, err = s.makeParents(use.Path, perm); err != nil {
			return made, err
		}
	}
	return made + 1, s.makeDir(use, perm)
}

// makeParents makes the folders that lead to a path which may be written. Those above its grant need none.
func (s *Scope) makeParents(path string, perm fs.FileMode) (made int, err error) {
	parent := s.broker.disk().ForHost(filepath.Dir(path))
	if _, err := parent.Stat(); !errors.Is(err, fs.ErrNotExist) || parent.Path == path {
		return 0, nil
	}
	if made, err = s.makeParents(parent.Path, perm); err != nil {
		return made, err
	}
	if s.broker.disk().AccessAt(parent.Path, true)&projectfs.Write == 0 {
		perm = 0o755 // not the project's to choose
	}
	return made + 1, s.makeDir(fileUse{Target: parent, method: "mkdir", need: projectfs.Write}, perm)
}

// Chmod sets a file's permissions. It cannot set the set-ID or sticky bits.
func (s *Scope) Chmod(path string, perm fs.FileMode) error {
	return s.changeFile(s.resolveChange("chmod", path, follow), func(target projectfs.Target) error {
		file, _, err := target.Open(os.O_RDONLY, 0)
		if errors.Is(err, syscall.EACCES) {
			file, _, err = target.Open(os.O_WRONLY, 0)
		}
		if err != nil {
			return err
		}
		return cmp.Or(file.Chmod(perm.Perm()), file.Close())
	})
}

// SetTimes sets when a file was last read and written.
func (s *Scope) SetTimes(path string, accessed, modified time.Time) error {
	return s.changeFile(s.resolveChange("utimes", path, follow), func(target projectfs.Target) error { return target.SetTimes(accessed, modified) })
}

// Unlink removes a file or a link.
func (s *Scope) Unlink(path string) error {
	return s.changeFile(s.resolve("unlink", path, projectfs.Write, noFollow), func(target projectfs.Target) error { return target.Remove(false) })
}

// RemoveDir removes an empty folder.
func (s *Scope) RemoveDir(path string) error {
	return s.changeFile(s.resolve("rmdir", path, projectfs.Write, noFollow), func(target projectfs.Target) error { return target.Remove(true) })
}

// ErrIsFolder is Remove's error for a folder, when it was not asked to remove trees.
var ErrIsFolder = errors.New("is a folder")

// Remove removes a file, or a tree. It removes nothing unless it may remove everything.
func (s *Scope) Remove(path string, trees bool) error {
	use := s.resolve("rm", path, projectfs.Write, noFollow)
	if use.err == nil && !trees {
		if info, err := use.Stat(); err == nil && info.Mode.IsDir() {
			use.err = ErrIsFolder
		}
	}
	tree, err := s.checkTree(&use)
	if err != nil {
		return err
	}
	return s.changeFile(use, func(projectfs.Target) error {
		for i := len(tree) - 1; i >= 0; i-- {
			if err := cmp.Or(tree[i].Remove(tree[i].mode.IsDir()), s.ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Rename moves a file or a tree. Nothing in it may become readable, or land where it could not be written.
func (s *Scope) Rename(from, to string) error {
	source, target := s.resolve("rename", from, projectfs.Write, noFollow), s.resolve("rename", to, projectfs.Write, noFollow)
	tree, err := s.checkTree(&source)
	if err != nil {
		return err
	}
	if source.err == nil && target.err == nil {
		if err := s.checkMove(tree, &source, target); err != nil {
			return err
		}
	}
	admitted, err := s.admitFile(source)
	if err != nil {
		return err
	}
	return admitted.finish(s.changeFile(target, source.MoveTo))
}

func (s *Scope) checkMove(tree []node, source *fileUse, target fileUse) error {
	for _, moved := range tree {
		rest, _ := projectfs.Under(source.Path, moved.Path)
		landing := filepath.Join(target.Path, rest)
		access := s.broker.disk().AccessAt(landing, moved.mode.IsDir())
		switch {
		case access&projectfs.Write == 0:
			return s.refuseTree(target)
		case access&projectfs.Read != 0 && moved.Access&projectfs.Read == 0:
			_, err := s.admitFile(fileUse{
				Target: source.Target, method: "rename", need: projectfs.Read, err: &projectfs.RefusedError{Reason: projectfs.Outside},
			})
			return err
		case moved.mode&fs.ModeSymlink != 0 && !s.broker.config.Policy.AllowAll:
			// Moving a link is as good as making one.
			source.err = &projectfs.RefusedError{Reason: projectfs.Linked}
		}
		if err := s.requireRules(fileEffect(projectfs.Write, landing, target.method)); err != nil {
			return err
		}
		if access&projectfs.Read != 0 && s.broker.applyRules(fileEffect(projectfs.Read, landing, methodRead), s.attempt.Step) == nil {
			if err := s.requireRules(fileEffect(projectfs.Read, moved.Path, methodRead)); err != nil {
				return err
			}
		}
	}
	return nil
}

// requireRules applies the rules to a part of a larger effect. The part is recorded only if it is refused.
func (s *Scope) requireRules(part policy.Effect) error {
	refusal := s.broker.applyRules(part, s.attempt.Step)
	if refusal == nil && s.ctx.Err() == nil {
		return nil
	}
	_, err := s.admit(part, refusal)
	return err
}

type node struct {
	projectfs.Target
	mode fs.FileMode
}

// checkTree returns what is at and under a path, parents first, if the project
// may write all of it. Any failure but that refusal is left in use.
func (s *Scope) checkTree(use *fileUse) (tree []node, err error) {
	if use.err != nil {
		return nil, nil
	}
	var info projectfs.Info
	info, use.err = use.Stat()
	tree = []node{{use.Target, info.Mode}}
	for i := 0; i < len(tree) && use.err == nil; i++ {
		if !tree[i].mode.IsDir() {
			continue
		}
		var children []projectfs.Child
		if use.err = s.ctx.Err(); use.err == nil {
			children, use.err = list(tree[i].Target, max(0, maxEntries-len(tree)))
		}
		for _, child := range children {
			target, err := tree[i].Child(child.Name, projectfs.Write, noFollow)
			if err != nil {
				return nil, s.refuseTree(*use)
			}
			if err := s.requireRules(fileEffect(projectfs.Write, target.Path, use.method)); err != nil {
				return nil, err
			}
			tree = append(tree, node{target, child.Type})
		}
	}
	return tree, nil
}

// refuseTree does not name the file at fault, which is one that the project cannot list.
func (s *Scope) refuseTree(use fileUse) error {
	_, err := s.admit(policy.Effect{Kind: policy.KindWrite, Target: use.Path, Method: use.method}, &policy.PermissionError{
		Action: "write all of '" + use.Path + "'",
		Remedy: "It covers a hidden or protected file. Grant a hidden one by name with --allow-write.",
	})
	return err
}
