package observe

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/hex"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/broker"
	"github.com/palisade-dev/palisade/internal/modules"
	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// follow records a flow for each decoy in data but the one to pass over, and returns those decoys. It needs s.mu.
func (s *stage) follow(data []byte, sink, to string, origin facts.Origin, passOver *decoy) (found []*decoy) {
	for _, trace := range s.traces(data) {
		d := s.decoys[trace.Mark]
		if d == passOver {
			continue
		}
		if d.isRegion() && trace.Form == broker.FormPlain {
			d.left = true
			continue
		}
		flow := facts.Flow{Source: d.source, Name: d.name, Sink: sink, To: to, Origin: d.sender(origin)}
		if trace.Form != broker.FormPlain {
			flow.Encoding = trace.Form
		}
		keep(s, s.flows, flow)
		d.left, found = true, append(found, d)
	}
	return found
}

// sender blames the code that handed a value to an HTTP client, unless the client read it itself.
func (d *decoy) sender(origin facts.Origin) facts.Origin {
	read := d.readAt
	if read.Location.File == "" { // a secret is given to the project's code, not read
		read.Location = origin.Caller
	}
	if read.Location.File == "" || !inHTTPClient(origin.Location.File) || inHTTPClient(read.Location.File) {
		return origin
	}
	if origin.Caller.File == read.Location.File && origin.Caller.Line > 0 {
		read.Location = origin.Caller
	}
	origin.Location, origin.Caller = read.Location, read.Caller
	return origin
}

func inHTTPClient(file string) bool {
	_, name := modules.PackageOf(file)
	return isOneOf(name, "axios follow-redirects ky got node-fetch cross-fetch ofetch superagent undici")
}

func (s *stage) traces(data []byte) []broker.Trace {
	if len(s.marks) == 0 || len(data) < markLength {
		return nil
	}
	if s.tracer == nil {
		s.tracer = broker.NewTracer(s.marks)
	}
	traces := s.tracer.Find(data)
	for _, trace := range s.tracer.Find(unpack(data)) {
		if !slices.Contains(traces, trace) {
			traces = append(traces, broker.Trace{Mark: trace.Mark, Form: "compressed"})
		}
	}
	return traces
}

// unpack returns what data, or the first runs of base64 or hex in it, hold in compressed form.
func unpack(data []byte) (plain []byte) {
	const shortestRun, maxRuns, maxPlain = 24, 32, 1 << 20
	packed := [][]byte{data}
	text := strings.NewReplacer("%2B", "+", "%2F", "/", "-", "+", "_", "/").Replace(string(data[:min(len(data), maxPlain)]))
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return (r < '/' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && r != '+'
	}) {
		if len(run) >= shortestRun && len(packed) < 2*maxRuns {
			fromBase64, _ := base64.RawStdEncoding.DecodeString(run) // as much as can be read
			fromHex, _ := hex.DecodeString(run)
			packed = append(packed, fromBase64, fromHex)
		}
	}
	for _, candidate := range packed {
		var reader io.Reader
		var err error
		if reader, err = gzip.NewReader(bytes.NewReader(candidate)); err != nil {
			if reader, err = zlib.NewReader(bytes.NewReader(candidate)); err != nil {
				reader = flate.NewReader(bytes.NewReader(candidate))
			}
		}
		inflated, _ := io.ReadAll(io.LimitReader(reader, int64(maxPlain-len(plain))))
		plain = append(plain, inflated...)
	}
	return plain
}

// Request implements broker.Stage.
func (s *stage) Request(site broker.Site, request *http.Request, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	effect := facts.Effect{Kind: facts.KindNet, Method: strings.ToUpper(request.Method), Outcome: answered, Origin: s.origin(site)}
	address := request.URL
	host, _ := policy.CanonicalHost(address.Hostname()) // the broker has checked it
	port := policy.PortOf(address)
	var base *decoy
	if len(host) >= markLength && s.decoys[host[:markLength]] != nil && s.decoys[host[:markLength]].isHost(host) {
		base = s.decoys[host[:markLength]]
	}
	// A host name may spread a decoy over several labels.
	inHost := []byte(address.Hostname() + " " + strings.ReplaceAll(host, ".", ""))
	var to string
	switch labels, traces := strings.Split(host, "."), s.traces(inHost); {
	case base != nil:
		to, effect.HostFrom, base.left = "${"+base.name+"}", base.source+":"+base.name, true
	case host == inputHost:
		to, effect.HostFrom = "${input}", "input"
	case len(traces) == 1 && traces[0].Form == broker.FormPlain && s.decoys[traces[0].Mark].isRegion():
		to, effect.HostFrom = s.clean(policy.HostGrant(host, port)), fromEnv+":"+s.decoys[traces[0].Mark].name
	case len(traces) > 0 && len(labels) > 2:
		effect.Host = s.clean(policy.HostGrant("*."+strings.Join(labels[len(labels)-2:], "."), port))
	default:
		effect.Host = s.clean(policy.HostGrant(host, port))
	}
	if effect.Target = to + address.EscapedPath(); to == "" {
		to, effect.Target = effect.Host, address.Scheme+"://"+effect.Host+address.EscapedPath()
	}
	found := s.follow(inHost, "url", to, effect.Origin, base)
	found = append(found, s.follow([]byte(address.RequestURI()+" "+request.Method), "url", to, effect.Origin, base)...)
	found = append(found, s.follow(body, "body", to, effect.Origin, base)...)
	for _, name := range slices.Sorted(maps.Keys(request.Header)) {
		sink := "header"
		found = append(found, s.follow([]byte(strings.ToLower(name)), sink, to, effect.Origin, base)...)
		if broker.IsAuthenticationHeader(name) {
			sink = "auth"
		}
		for _, value := range request.Header[name] {
			scheme, encoded, _ := strings.Cut(value, " ")
			if credential, err := base64.RawStdEncoding.DecodeString(strings.Trim(encoded, " =")); err == nil && strings.EqualFold(scheme, "Basic") {
				value = string(credential)
			}
			found = append(found, s.follow([]byte(value), sink, to, effect.Origin, base)...)
		}
	}
	if len(found) == 0 && s.lacksVariable(strings.Split(host, ".")) {
		return
	}
	for _, d := range append(found, base) {
		if d != nil && d.source == fromSecret {
			effect.Secrets = append(effect.Secrets, d.name)
		}
	}
	effect.Secrets = slices.Compact(slices.Sorted(slices.Values(effect.Secrets)))
	s.addEffect(effect)
}

// HoldsSecret implements broker.Stage.
func (s *stage) HoldsSecret(data []byte) bool {
	return slices.ContainsFunc(s.secrets, func(d *decoy) bool { return bytes.Contains(data, []byte(d.mark)) })
}

// Compute implements broker.Stage.
func (s *stage) Compute(site broker.Site, data []byte, signs bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range s.secrets {
		switch {
		case !bytes.Contains(data, []byte(d.mark)):
		// A live run takes a whole private key by its placeholder.
		case signs, strings.HasPrefix(d.value, "-----") && string(data) == strings.TrimSpace(d.value):
			keep(s, s.flows, facts.Flow{Source: d.source, Name: d.name, Sink: "sign", Origin: s.origin(site)})
		default:
			s.addEffect(facts.Effect{Kind: facts.KindSecret, Target: d.name, Method: "compute", Outcome: answered, Origin: s.origin(site)})
		}
	}
}

func (s *stage) print(line string)    { s.followOut(line, "log") }
func (s *stage) returned(text string) { s.followOut(text, "result") }

func (s *stage) followOut(text, sink string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.follow([]byte(text), sink, "", s.origin(broker.Site{}), nil)
}
