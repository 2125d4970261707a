package policy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	wildcard      = "*."
	maxNameLength = 253
)

// hostPattern is one entry of Policy.Net or Secret.Hosts.
type hostPattern struct {
	host       string // canonical
	subdomains bool   // the names below host, and not host itself
	port       int    // 0 stands for 80 and 443
}

// CanonicalHost returns the one spelling of a name or an address: lower case,
// punycode, and no final dot, brackets or IPv4-in-IPv6 form. It refuses text
// that some resolvers would read as an address, such as 127.1 or 0x7f000001.
func CanonicalHost(host string) (string, error) {
	bare := host
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") && strings.Contains(host, ":") {
		bare = host[1 : len(host)-1]
	}
	if address, err := netip.ParseAddr(bare); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	invalid := fmt.Errorf("'%s' is not a host name or an IP address", host)
	if len(host) > 4*maxNameLength || !utf8.ValidString(host) {
		return "", invalid
	}
	// As URLs do it, so that a grant and a request agree. Real names hold underscores.
	name, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	labels := strings.Split(name, ".")
	if err != nil || len(name) > maxNameLength || slices.Contains(labels, "") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
		return "", invalid
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return address.String(), nil
	}
	last := labels[len(labels)-1]
	if digits, hex := strings.CutPrefix(last, "0x"); strings.Trim(last, "0123456789") == "" || hex && strings.Trim(digits, "0123456789abcdef") == "" {
		return "", invalid
	}
	return name, nil
}

func parseHostPattern(text string) (p hostPattern, err error) {
	switch {
	case strings.ContainsAny(text, ", \t\n"):
		return p, errors.New("Give one host at a time, with no comma or space.")
	case strings.ContainsAny(text, "/@?#"):
		return p, errors.New("Write a host, such as api.example.com or localhost:8080, not a URL or a range. A grant covers all of the host's paths.")
	}
	host := text
	if _, err := netip.ParseAddr(text); err != nil && strings.Contains(text, ":") && !strings.HasSuffix(text, "]") {
		var port string
		host, port, err = net.SplitHostPort(text)
		number, badPort := strconv.ParseUint(port, 10, 16)
		if err != nil || badPort != nil || number == 0 {
			return p, errors.New("Write HOST or HOST:PORT, with a port from 1 to 65535, and an IPv6 address as [::1]:8080.")
		}
		p.port = int(number)
	}
	if host, p.subdomains = strings.CutPrefix(host, wildcard); strings.Contains(host, "*") {
		return p, errors.New("A '*' stands only before a domain, as in *.example.com. No grant but --allow-all covers every host.")
	}
	if p.host, err = CanonicalHost(host); err != nil {
		return p, fmt.Errorf("%w. Write one such as api.example.com or 127.0.0.1:8080.", err)
	}
	if !p.subdomains {
		return p, nil
	}
	if _, err := netip.ParseAddr(p.host); err == nil {
		return p, errors.New("A '*' cannot stand before an address. Write the address alone.")
	}
	if suffix, icann := publicsuffix.PublicSuffix(p.host); icann && suffix == p.host || !strings.Contains(p.host, ".") {
		return p, fmt.Errorf("That covers every domain under .%s. Name one, as in *.example.%[1]s.", p.host)
	}
	return p, nil
}

func (p hostPattern) String() string {
	host := p.host
	if p.subdomains {
		host = wildcard + host
	}
	if p.port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(p.port))
}

func (p hostPattern) matches(host string, port int) bool {
	if p.port == 0 && !isWebPort(port) || p.port != 0 && p.port != port {
		return false
	}
	if p.subdomains {
		return strings.HasSuffix(host, "."+p.host)
	}
	return host == p.host
}

func isWebPort(port int) bool { return port == 80 || port == 443 }

// ParseHost checks a grant of HOST, HOST:PORT or *.DOMAIN, and returns its canonical form.
func ParseHost(text string) (string, error) {
	pattern, err := parseHostPattern(text)
	if err != nil {
		return "", err
	}
	return pattern.String(), nil
}

// MatchHost reports whether a host and port match one of patterns, which are
// written as in Policy.Net. A malformed pattern or host matches nothing.
func MatchHost(patterns []string, host string, port int) bool {
	host, err := CanonicalHost(host)
	return err == nil && slices.ContainsFunc(patterns, func(text string) bool {
		pattern, err := parseHostPattern(text)
		return err == nil && pattern.matches(host, port)
	})
}

// PortOf returns the port that a URL names, or else that of HTTP or HTTPS, or else 0.
func PortOf(address *url.URL) int {
	port, _ := strconv.Atoi(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	return port
}

// HostGrant returns the narrowest usual pattern that covers a host and port, for a refusal to suggest.
func HostGrant(host string, port int) string {
	if canonical, err := CanonicalHost(host); err == nil {
		host = canonical
	}
	if isWebPort(port) {
		port = 0
	}
	return hostPattern{host: host, port: port}.String()
}

// AllowsHost reports whether a request may name this host and port.
func (p Policy) AllowsHost(host string, port int) bool {
	return p.AllowAll || MatchHost(p.Net, host, port)
}

// AllowsAddress reports whether an address that is not global may be dialled:
// it is granted itself, or it is a loopback address and localhost is.
func (p Policy) AllowsAddress(address netip.Addr, port int) bool {
	address = address.Unmap()
	return p.AllowsHost(address.String(), port) || address.IsLoopback() && p.AllowsHost("localhost", port)
}
