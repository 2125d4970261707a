package wall

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/net/http/httpproxy"
)

// What Go's resolver and libc's use.
var (
	resolverFiles   = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/host.conf", "/etc/gai.conf", "/etc/mdns.allow"}
	resolverSockets = []string{"/run/systemd/resolve", "/run/nscd", "/run/avahi-daemon", "/var/lib/sss/pipes/nss"}
)

func portRules(hosts []string) (rules []landlock.Rule) {
	if len(hosts) == 0 {
		return nil
	}
	looksUp := false
	allow := func(host string, ports ...string) {
		_, notAddress := netip.ParseAddr(host)
		looksUp = looksUp || notAddress != nil && host != "localhost"
		for _, port := range ports {
			if number, err := strconv.ParseUint(port, 10, 16); err == nil {
				rules = append(rules, landlock.ConnectTCP(uint16(number)))
			}
		}
	}
	for _, granted := range hosts {
		if host, port, err := net.SplitHostPort(granted); err == nil {
			allow(host, port)
		} else {
			allow(granted, "80", "443")
		}
	}
	settings := httpproxy.FromEnvironment()
	settings.NoProxy = ""
	for _, scheme := range []string{"http", "https"} {
		if proxy, _ := settings.ProxyFunc()(&url.URL{Scheme: scheme, Host: "any.invalid"}); proxy != nil {
			allow(proxy.Hostname(), cmp.Or(proxy.Port(), map[string]string{"http": "80", "https": "443"}[proxy.Scheme], "1080"))
		}
	}
	if looksUp {
		// To put a name's addresses in order, libc connects to their port 0, and sends nothing.
		const dns = 53
		rules = append(rules, landlock.ConnectTCP(dns), landlock.BindUDP(0), landlock.ConnectSendUDP(dns), landlock.ConnectSendUDP(0))
	}
	return rules
}

// certificateFiles returns where crypto/x509 looks for roots, and where distributions' links lead from there.
// /etc/ssl as a whole would take in private keys.
func certificateFiles() []string {
	files := []string{
		os.Getenv("NODE_EXTRA_CA_CERTS"), os.Getenv("SSL_CERT_FILE"),
		"/etc/ssl/certs", "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
		"/etc/pki/tls/certs", "/etc/pki/tls/cacert.pem", "/etc/pki/ca-trust", "/etc/ca-certificates", "/var/lib/ca-certificates",
		"/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
	}
	for _, folder := range filepath.SplitList(os.Getenv("SSL_CERT_DIR")) {
		files = append(files, folder)
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return files
}
