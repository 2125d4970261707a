package main

import (
	"cmp"
	"errors"
	"os"

	"github.com/palisade-dev/palisade/internal/safetext"
	"github.com/palisade-dev/palisade/store"
	"github.com/palisade-dev/palisade/store/postgres"
)

// runs returns the store, which touches no file or server until it is used.
func (a *app) runs() (_ store.Store, err error) {
	if a.store == nil {
		a.store, err = a.openStore(a.storeLocation())
	}
	return a.store, err
}

// storeLocation is empty for the default store.
func (a *app) storeLocation() string { return cmp.Or(a.storeGiven, os.Getenv("REALM_STORE")) }

// openStore returns the store at a path or a URL. The caller closes it.
func (a *app) openStore(location string) (store.Store, error) {
	if postgres.IsURL(location) {
		database, err := postgres.New(location)
		if err != nil {
			return nil, err
		}
		return database, nil
	}
	path, err := storeFile(location)
	if err != nil {
		return nil, err
	}
	return store.NewFile(path, store.DefaultPatience), nil
}

func storeFile(location string) (string, error) {
	if location == "" {
		return store.DefaultPath()
	} else if mayHoldPassword(location) {
		// Not quoted, since it may hold a password.
		return "", errors.New("The store must be the path of a file, or a URL that starts with postgres://.")
	}
	return location, nil
}

// localStore is the store's file, beside which the effect log lies. With PostgreSQL it is the default one.
func (a *app) localStore() (string, error) {
	if location := a.storeLocation(); !postgres.IsURL(location) {
		return storeFile(location)
	}
	return store.DefaultPath()
}

// storeFlags returns what a suggested command needs to reach the same store, but for a password.
func (a *app) storeFlags() []string {
	if a.storeGiven == "" {
		return nil
	}
	runs, err := a.runs()
	if err != nil {
		return nil
	}
	return []string{"--store", safetext.ShellWord(runs.String())}
}
