package broker

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/palisade-dev/palisade/sandbox/policy"
)

const (
	connectTimeout = 10 * time.Second
	// nextAddressDelay is how long an address has before the next is tried beside it (RFC 8305).
	nextAddressDelay = 250 * time.Millisecond
)

// Network is the host's side of requests. A nil field stands for the system's own.
type Network struct {
	Resolve func(ctx context.Context, name string) ([]netip.Addr, error)
	// Dial opens a TCP connection, to an address that passed the checks or to the host's proxy.
	Dial func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// specialRanges are the blocks of IANA's special-purpose registries that the
// Internet does not route, and those that tunnel to an address of the sender's choice.
var specialRanges = sync.OnceValue(func() (ranges []netip.Prefix) {
	for block := range strings.FieldsSeq(`
		0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
		192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3
		2001::/23 2001:db8::/32 2002::/16 3fff::/20
		168.63.129.16/32`) { // the last is public in form, but is Azure's service inside each machine
		ranges = append(ranges, netip.MustParsePrefix(block))
	}
	return ranges
})

func isGlobal(address netip.Addr) bool {
	if !address.IsValid() || address.Zone() != "" {
		return false
	}
	// On an IPv6-only network every IPv4 site has a NAT64 address, so judge the one inside.
	if address = address.Unmap(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.Is6() && !netip.MustParsePrefix("2000::/3").Contains(address) {
		return false
	}
	return !slices.ContainsFunc(specialRanges(), func(block netip.Prefix) bool { return block.Contains(address) })
}

// IsLoopback reports whether a canonical host is this machine, whatever a resolver would say.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// dialChecked connects to a request's host. The addresses that it checks are
// the ones that it dials, so a second answer from DNS has nothing to change.
func (b *Broker) dialChecked(ctx context.Context, _, hostPort string) (net.Conn, error) {
	return b.dial(ctx, hostPort, func(address netip.Addr, port int) bool {
		return isGlobal(address) || b.config.Policy.AllowsAddress(address, port)
	})
}

// dialProxy connects to the proxy, which the operator chose.
func (b *Broker) dialProxy(ctx context.Context, _, hostPort string) (net.Conn, error) {
	return b.dial(ctx, hostPort, func(netip.Addr, int) bool { return true })
}

func (b *Broker) dial(ctx context.Context, hostPort string, allowed func(netip.Addr, int) bool) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	host, portText, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	addresses, err := b.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	var passed []netip.AddrPort
	for _, address := range addresses {
		if allowed(address, int(port)) {
			passed = append(passed, netip.AddrPortFrom(address.Unmap(), uint16(port)))
		}
	}
	if len(passed) == 0 {
		return nil, b.addressRefusal(host, addresses[0].Unmap(), int(port))
	}
	return b.dialFirst(ctx, passed)
}

func (b *Broker) addressRefusal(host string, address netip.Addr, port int) *policy.PermissionError {
	refusal := &policy.PermissionError{
		Action: "connect to " + host + " at " + address.String() + ", which is not a public address",
		Remedy: "Grant the address too, with " + b.allow + "net " + policy.HostGrant(address.String(), port) + ".",
	}
	if address.Zone() != "" {
		refusal.Remedy = "Only --allow-all allows an address with a zone."
	}
	return refusal
}

// resolve returns at least one address.
func (b *Broker) resolve(ctx context.Context, host string) (addresses []netip.Addr, err error) {
	canonical, _ := policy.CanonicalHost(host)
	if address, err := netip.ParseAddr(cmp.Or(canonical, host)); err == nil {
		return []netip.Addr{address}, nil
	}
	switch resolve := b.config.Network.Resolve; {
	case canonical == "localhost": // never asked of DNS, since secrets go there unencrypted
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	case resolve != nil:
		addresses, err = resolve(ctx, host)
	default:
		addresses, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	if err == nil && len(addresses) == 0 {
		err = &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	return addresses, err
}

// dialFirst returns the first connection to open, or else the first failure.
func (b *Broker) dialFirst(ctx context.Context, addresses []netip.AddrPort) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	results, done := make(chan result), make(chan struct{})
	defer close(done)
	try := func(address netip.AddrPort) {
		conn, err := b.dialOne(ctx, address)
		select {
		case results <- result{conn, err}:
		case <-done:
			if err == nil {
				_ = conn.Close() // another address won
			}
		}
	}
	var failure error
	for started, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go try(addresses[started])
			started, next = started+1, time.After(nextAddressDelay)
		}
		select {
		case r := <-results:
			if r.err == nil {
				return r.conn, nil
			}
			failed, failure = failed+1, cmp.Or(failure, r.err)
		case <-next:
		}
	}
	return nil, failure
}

func (b *Broker) dialOne(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if dial := b.config.Network.Dial; dial != nil {
		return dial(ctx, address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}
