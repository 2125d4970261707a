package postgres

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Credentials names the variables and files, present or not, from which New completes a URL.
// Whoever can read them may be able to write the store.
func Credentials(location string) (variables, files []string) {
	variables = strings.Fields(`PGAPPNAME PGCHANNELBINDING PGCONNECT_TIMEOUT PGDATABASE PGHOST PGMAXPROTOCOLVERSION
		PGMINPROTOCOLVERSION PGOPTIONS PGPASSFILE PGPASSWORD PGPORT PGREQUIREAUTH PGSERVICE PGSERVICEFILE PGSSLCERT PGSSLCERTMODE
		PGSSLKEY PGSSLMODE PGSSLNEGOTIATION PGSSLPASSWORD PGSSLROOTCERT PGSSLSNI PGTARGETSESSIONATTRS PGTZ PGUSER`)
	_, query, _ := strings.Cut(location, "?")
	settings, _ := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // libpq reads + as itself
	for _, name := range []string{"passfile", "servicefile", "sslkey"} {
		files = append(append(files, settings[name]...), os.Getenv("PG"+strings.ToUpper(name)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		files = append(files, filepath.Join(home, ".pgpass"), filepath.Join(home, ".pg_service.conf"), filepath.Join(home, ".postgresql"))
	}
	if appData := os.Getenv("APPDATA"); appData != "" {
		files = append(files, filepath.Join(appData, "postgresql"))
	}
	return variables, slices.DeleteFunc(files, func(path string) bool { return path == "" })
}

// Credentials is the function of that name, for the store's own URL.
func (s *Store) Credentials() (variables, files []string) { return Credentials(s.url) }
