package postgres_test

import (
	"testing"

	"github.com/palisade-dev/palisade/internal/testpostgres"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
	"github.com/palisade-dev/palisade/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() store.Store {
		url := testpostgres.Database(t)
		return func() store.Store {
			s, err := postgres.New(url)
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
	})
}
