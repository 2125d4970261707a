package broker

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	maxRequestsInFlight = 256 // in one scope
	maxReplyHead        = 256 * policy.KiB
	idleTimeout         = 30 * time.Second
)

// network holds a broker's connections. It is set up by the first request.
type network struct {
	once sync.Once
	// Each has its own pool, so a connection to the proxy never serves as one that passed the address check.
	direct, proxied *http.Transport
	proxyFor        func(*url.URL) (*url.URL, error)

	rootsOnce sync.Once
	rootsErr  error
	secure    struct{ direct, proxied *http.Transport }
}

func (b *Broker) transportFor(address *url.URL, host string, port int) (*http.Transport, error) {
	n := &b.network
	n.once.Do(func() {
		n.proxyFor = httpproxy.FromEnvironment().ProxyFunc()
		n.direct, n.proxied = b.newTransports(nil)
	})
	direct, proxied := n.direct, n.proxied
	proxy, err := n.proxyFor(address)
	if err != nil { // its text may hold the proxy's password
		return nil, &NetError{Code: "ERR_PROXY_INVALID_CONFIG", Message: "the host's proxy setting is not valid"}
	}
	// Reading the system's certificates takes tens of milliseconds, which plain HTTP does not pay.
	if address.Scheme == "https" || proxy != nil && proxy.Scheme == "https" {
		n.rootsOnce.Do(func() {
			var roots *x509.CertPool
			roots, n.rootsErr = TrustedRoots()
			n.secure.direct, n.secure.proxied = b.newTransports(roots)
		})
		if n.rootsErr != nil {
			return nil, n.rootsErr
		}
		direct, proxied = n.secure.direct, n.secure.proxied
	}
	if proxy == nil || IsLoopback(host) {
		return direct, nil
	}
	// A proxy may take these for its own machine without asking DNS.
	if loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1}); strings.HasSuffix(host, ".localhost") && !b.config.Policy.AllowsAddress(loopback, port) {
		return nil, b.addressRefusal(host, loopback, port)
	}
	return proxied, nil
}

func (b *Broker) newTransports(roots *x509.CertPool) (direct, proxied *http.Transport) {
	build := func(dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
		return &http.Transport{
			DialContext:            dial,
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			TLSHandshakeTimeout:    connectTimeout,
			ForceAttemptHTTP2:      true,
			DisableCompression:     true,
			MaxIdleConns:           maxRequestsInFlight,
			MaxIdleConnsPerHost:    maxRequestsInFlight,
			IdleConnTimeout:        idleTimeout,
			MaxResponseHeaderBytes: int64(maxReplyHead),
		}
	}
	direct, proxied = build(b.dialChecked), build(b.dialProxy)
	proxied.Proxy = func(request *http.Request) (*url.URL, error) { return b.network.proxyFor(request.URL) }
	return direct, proxied
}

// TrustedRoots adds NODE_EXTRA_CA_CERTS to the system's certificates. It returns nil for the system's alone.
func TrustedRoots() (*x509.CertPool, error) {
	path := os.Getenv("NODE_EXTRA_CA_CERTS")
	if path == "" {
		return nil, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("NODE_EXTRA_CA_CERTS cannot be read: %w", err)
	}
	if !roots.AppendCertsFromPEM(decodeText(certificates)) {
		return nil, fmt.Errorf("NODE_EXTRA_CA_CERTS names %s, which holds no PEM certificate", path)
	}
	return roots, nil
}
