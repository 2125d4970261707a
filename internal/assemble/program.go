package assemble

import (
	"errors"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/palisade-dev/palisade/engine/record"
	"github.com/palisade-dev/palisade/internal/safetext"
)

// Program returns the name that claims and evidence carry.
func Program(channel string) (record.Program, error) {
	if name := strings.TrimSpace(os.Getenv("REALM_OPERATOR")); name != "" {
		if safetext.NameProblem(name) != "" {
			return record.Program{}, errors.New("REALM_OPERATOR must be at most 200 characters, with no control characters.")
		}
		return record.Program{By: name, BySource: "ambient", Channel: channel}, nil
	}
	name := "uid-" + strconv.Itoa(os.Getuid()) // containers often have no account for it
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return record.Program{By: name, BySource: "derived", Channel: channel}, nil
}
