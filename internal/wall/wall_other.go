//go:build !linux

package wall

import "errors"

var errNotLinux = errors.New("only Linux has Landlock")

// ABI returns the version of Landlock's interface, or why there is none.
func ABI() (int, error) { return 0, errNotLinux }

// Raise confines all threads, and the processes that they start, for good.
func Raise(Plan) error { return errNotLinux }

// Narrow confines files further, within the wall that stands.
func Narrow(Plan) error { return errNotLinux }

// Opening returns the folder that a wall must leave writable for a granted path.
func Opening(string) string { return "" }
