package postgres

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// IsURL reports whether a store's location is meant for New.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

var errBadURL = errors.New("The store's URL cannot be read, and is not shown because it may hold a password. " +
	"Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of @ / ? # % & and space within a part, as %40 for @.")

// withoutPassword refuses a URL in which the password's end is in doubt: the rest of
// it would be taken for a host or a database, and then be shown.
func withoutPassword(location string) (string, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	user, place, hasUser := strings.Cut(rest, "@")
	if !hasUser {
		user, place = "", rest
	}
	if _, err := url.PathUnescape(rest); err != nil || !IsURL(location) ||
		strings.ContainsAny(rest, "# \t\r\n") || strings.ContainsAny(user, "/?") || strings.Contains(place, "@") {
		return "", errBadURL
	}
	if hasUser {
		user, _, _ = strings.Cut(user, ":")
		user += "@"
	}
	place, query, _ := strings.Cut(place, "?")
	hosts, _, _ := strings.Cut(place, "/")
	for host := range strings.SplitSeq(hosts, ",") {
		if _, port, _ := strings.Cut(host[strings.LastIndex(host, "]")+1:], ":"); strings.Trim(port, "0123456789") != "" {
			return "", errBadURL
		}
	}
	settings := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	if slices.ContainsFunc(settings, func(setting string) bool { return !strings.Contains(setting, "=") }) {
		return "", errBadURL
	}
	settings = slices.DeleteFunc(settings, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		name, _ = url.PathUnescape(name)
		name = strings.ToLower(name)
		return strings.Contains(name, "pass") && name != "passfile" || name == "pwd"
	})
	if len(settings) > 0 {
		place += "?" + strings.Join(settings, "&")
	}
	// As after "&password=" with no "?" before it, or a colon that was encoded with the rest.
	if plain, _ := url.PathUnescape(strings.ToLower(user + place)); strings.Contains(plain, "password=") || strings.Contains(strings.ToLower(user), "%3a") {
		return "", errBadURL
	}
	return scheme + "://" + user + place, nil
}
