// Package testseed fixes the seed of the property tests in a package that imports it,
// unless -rapid.seed gives another.
package testseed

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
