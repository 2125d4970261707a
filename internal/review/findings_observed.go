package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

func (j *judge) observed() {
	o := j.report.Observed
	for _, effect := range o.Effects {
		j.effect(effect)
	}
	for _, flow := range o.Flows {
		j.flow(flow)
	}
	for _, hit := range o.Limits {
		j.find("limit", hit.Origin, hit.Limit+" "+hit.Unit, fmt.Sprintf("Hits a limit in %s: %s", cmp.Or(hit.Unit, string(hit.Phase)), hit.Message))
	}
	if o.LoadError != "" {
		j.find("load-failed", facts.Origin{}, "", "The code did not finish loading: "+o.LoadError)
	}
}

func (j *judge) effect(e facts.Effect) {
	switch e.Kind {
	case facts.KindNet:
		request, asked := e.Method+" "+e.Target, []need{{facts.KindNet, e.Host}}
		for _, secret := range e.Secrets {
			asked = append(asked, secretNeed(secret, e.Host))
		}
		if source, name, _ := strings.Cut(e.HostFrom, ":"); source == "secret" {
			j.place(secretNeed(name, ""), e.Origin, policy.InURL, "It is the address of a request")
		}
		if e.HostFrom != "" {
			j.unknownHosts[strings.NewReplacer("env:", "variable ", "secret:", "secret ").Replace(e.HostFrom)] = true
		}
		if e.Phase == facts.Load {
			j.find("load-request", e.Origin, request, "Requests "+request+" while loading", asked...)
		} else {
			j.find("request", e.Origin, request, "Requests "+request, asked...)
		}
	case facts.KindRead:
		if looks := slices.Contains(strings.Fields("stat lstat access exists realpath readlink"), strings.TrimSuffix(e.Method, "Sync")); e.Outside && looks {
			j.outsideRead(e.Origin, e.Target, false, "Looks for")
		} else if e.Outside {
			j.outsideRead(e.Origin, e.Target, true, "Reads")
		}
	case facts.KindWrite:
		j.find("file-write", e.Origin, e.Target, "Writes "+e.Target, j.pathNeed(facts.KindWrite, e.Target, e.Origin))
	case facts.KindEnv:
		if !e.Probed {
			j.find("env-read", e.Origin, e.Target, "Reads the variable "+e.Target, need{facts.KindEnv, e.Target})
		}
	case facts.KindSecret:
		if e.Method == "compute" {
			j.need(need{facts.GrantReveal, e.Target}, e.Origin, "The code computes with its value")
		}
	case facts.KindProcess:
		j.find("process", e.Origin, e.Target, "Tries to start a process: "+e.Target)
	case facts.KindSocket:
		j.find("socket", e.Origin, e.Target, "Tries to open a socket: "+e.Target)
	case facts.KindNative:
		j.find("native-addon", e.Origin, e.Target, "Tries to load a native add-on: "+e.Target)
	case facts.KindAPI:
		j.find("refused", e.Origin, e.Target, "Tries "+e.Target+", which no grant allows")
	}
}

func (j *judge) flow(f facts.Flow) {
	rule, sent := "local-flow", slices.Contains([]string{"url", "body", "header", "auth"}, f.Sink)
	switch {
	case f.Sink == "url", f.Sink == "body", f.Encoding != "":
		rule = "data-flow"
	case f.Sink == "auth", f.Sink == "sign":
		rule = "auth-header"
	case f.Sink == "header":
		rule = "header-flow"
	}
	var asked []need
	switch {
	case f.Source == "env":
		asked = append(asked, need{facts.KindEnv, f.Name})
	case f.Source == "file":
		asked = append(asked, cmp.Or(j.readThrough[f.Name], need{facts.KindRead, f.Name}))
	case sent, f.Sink == policy.InSign:
		secret := secretNeed(f.Name, f.To)
		if asked = append(asked, secret); f.Sink != "auth" {
			j.place(secret, f.Origin, f.Sink, describeFlow(f))
		}
	}
	if sent {
		asked = append(asked, need{facts.KindNet, f.To})
	} else if f.Sink == "file" {
		asked = append(asked, j.pathNeed(facts.KindWrite, f.To, f.Origin))
	}
	j.find(rule, f.Origin, strings.Join([]string{f.Source, f.Name, f.Sink, f.Encoding, f.To}, "\x00"), describeFlow(f), asked...)
}

func describeFlow(f facts.Flow) string {
	source := map[string]string{"secret": "Secret", "env": "Variable", "file": "File"}[f.Source]
	sink := map[string]string{
		"url": "the URL of a request to", "body": "the body of a request to", "header": "a header of a request to",
		"auth": "an authentication header for", "sign": "a signature", "file": "the file", "log": "the log", "result": "a result", "process": "a process",
	}[f.Sink]
	text := strings.TrimSpace(fmt.Sprintf("%s %s flows into %s %s", source, f.Name, cmp.Or(sink, f.Sink), f.To))
	if f.Encoding != "" {
		text += ", " + f.Encoding + "-encoded"
	}
	return text
}
