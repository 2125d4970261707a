//go:build !unix

package testpostgres

import (
	"fmt"
	"os/exec"
)

func detach(*exec.Cmd) error { return fmt.Errorf("%w, and a Unix shell", ErrNotInstalled) }
