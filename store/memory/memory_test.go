package memory_test

import (
	"testing"

	"github.com/palisade-dev/palisade/store/memory"
	"github.com/palisade-dev/palisade/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.RunEngine(t, func(*testing.T) func() storetest.EngineStore {
		runs := memory.New()
		return func() storetest.EngineStore { return runs.Connect() }
	})
}
