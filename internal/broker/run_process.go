package broker

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/loader/jsonv"
)

// stopGrace is how long a server gets after its input ends, and again after SIGTERM.
const stopGrace = 500 * time.Millisecond

// Process is a running tool server. Its owner closes Stdout and Stderr.
type Process struct {
	Stdin, Stdout, Stderr *os.File

	cmd    *exec.Cmd
	masks  *scrubber
	exited chan struct{}
	stop   sync.Once
}

func spawn(command Command, env []string) (_ *Process, err error) {
	// The server gets this PATH too, since a script's first line looks its interpreter up there.
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool {
		return !filepath.IsAbs(folder) || command.InProject(folder)
	})
	program, err := command.find(folders)
	if err != nil {
		return nil, err
	}
	// Programs such as npx look for settings and code in the folders above their own.
	at := slices.IndexFunc(command.Folders, func(folder string) bool { return filepath.IsAbs(folder) && !command.InProject(folder) })
	if at < 0 {
		return nil, errors.New("the temporary folder lies in the project. Set TMPDIR to one outside it")
	}
	p := &Process{exited: make(chan struct{}), cmd: &exec.Cmd{Path: program, Args: append([]string{program}, command.Resolved[1:]...), SysProcAttr: ownGroup()}}
	if len(folders) > 0 { // an empty PATH means the working folder
		env = append([]string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}, env...)
	}
	p.cmd.Env = append([]string{}, env...) // nil would pass on all of ours
	if p.cmd.Dir, err = os.MkdirTemp(command.Folders[at], "realm-tool-"); err != nil {
		return nil, err
	}
	started := make(chan error)
	go p.live(started)
	return p, <-started
}

// find returns the program's path. A bare name never leads into the project.
func (c Command) find(folders []string) (string, error) {
	name := c.Resolved[0]
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	if filepath.Base(name) != name {
		return "", fmt.Errorf("the project has no file '%s'", name)
	}
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil && !c.InProject(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("'%s' was not found on the PATH, whose relative entries and folders of the project do not count", name)
}

// live starts the process, and cleans up after it.
func (p *Process) live(started chan<- error) {
	// Linux ties the signal for a parent's death to the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.exited)
	defer os.RemoveAll(p.cmd.Dir) //nolint:errcheck // what is left lies in a temporary folder
	err := p.start()
	if started <- err; err == nil {
		_ = p.cmd.Wait() // Exit tells how it ended
		killGroup(p.cmd.Process)
	}
}

// start makes pipes of its own, since Wait would close exec's before the server's last words were read.
func (p *Process) start() error {
	input, stdin, inErr := os.Pipe()
	stdout, output, outErr := os.Pipe()
	stderr, log, logErr := os.Pipe()
	p.Stdin, p.Stdout, p.Stderr = stdin, stdout, stderr
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = input, output, log
	err := errors.Join(inErr, outErr, logErr)
	if err == nil {
		err = p.cmd.Start()
	}
	unused := []*os.File{input, output, log}
	if err != nil {
		unused = append(unused, stdin, stdout, stderr)
	}
	for _, file := range unused {
		_ = file.Close()
	}
	return err
}

// Stop ends the server and its children, however it behaves.
func (p *Process) Stop() {
	p.stop.Do(func() {
		_ = p.Stdin.Close()
		for _, insist := range []func(*os.Process){terminateGroup, killGroup} {
			select {
			case <-p.exited:
				return
			case <-time.After(stopGrace):
				insist(p.cmd.Process)
			}
		}
		<-p.exited
	})
}

// Exited is closed when the server has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Exit says how the server ended. It may be called once Exited is closed.
func (p *Process) Exit() string { return p.cmd.ProcessState.String() }

// Redact masks the manifest's secrets, and the host's values that the server was given.
func (p *Process) Redact(text string) string { return p.masks.text(text) }

// RedactJSON applies Redact to every string and key of a value.
func (p *Process) RedactJSON(value jsonv.Value) jsonv.Value { return p.masks.json(value) }
