package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/jstext"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const (
	maxReferences = 1000
	maxName       = 256  // bytes in an entry's name
	maxSite       = 1024 // characters of a key path that a message shows
)

// Reference is one ${secret:NAME}.
type Reference struct {
	Name string
	Site string // as in adapters.bank.config.auth.token
}

func (r Reference) String() string { return r.Site + " → " + written(r.Name) }

func written(name string) string { return "${secret:" + name + "}" }

// References returns those of the entries, in order.
func (m *Manifest) References() (all []Reference) {
	for _, entry := range m.Entries {
		all = append(all, entry.References...)
	}
	return all
}

// SecretNames returns the name of each secret that the manifest mentions, sorted.
func (m *Manifest) SecretNames() []string {
	return Names(append(m.References(), m.notifierReferences...))
}

// Names returns the names that references mention, sorted and each once.
func Names(references []Reference) (names []string) {
	for _, reference := range references {
		names = append(names, reference.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Fill returns the entry's config with each reference replaced by the text for its name.
func (e Entry) Fill(texts map[string]string) jsonv.Value {
	return e.Config.Or(jsonv.Object()).Rewrite(func(text string) string {
		filled, _ := expand(text, func(name string) string { return texts[name] })
		return filled
	}, nil)
}

// expand replaces references and turns $$ into $. It stops at a malformed reference, and returns that.
func expand(text string, lookup func(name string) string) (expanded, malformed string) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		switch {
		case !found:
			return out.String(), ""
		case strings.HasPrefix(rest, "{secret"):
			inside, after, closed := strings.Cut(rest, "}")
			name, _ := strings.CutPrefix(inside, "{secret:")
			if !closed || name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
				return "", "$" + rest[:len(rest)-len(after)]
			}
			out.WriteString(lookup(name))
			text = after
		default:
			out.WriteByte('$')
			text = strings.TrimPrefix(rest, "$")
		}
	}
}

// references finds the references under a config, and reports the malformed ones.
func (c *checker) references(node yamldoc.Node, site string) (found []Reference) {
	site = jstext.Head(site, maxSite)
	for _, item := range node.Items() {
		found = append(found, c.references(item, site+"["+item.Key+"]")...)
	}
	for _, entry := range node.Entries() {
		found = append(found, c.references(entry, site+"."+entry.Key)...)
	}
	_, malformed := expand(node.Value.Text(), func(name string) string {
		if c.found++; c.found <= maxReferences {
			found = append(found, Reference{Name: name, Site: site})
		} else if c.found == maxReferences+1 {
			c.report(node, site, fmt.Sprintf("a manifest may hold at most %d secret references", maxReferences))
		}
		return ""
	})
	if malformed != "" {
		c.report(node, site, fmt.Sprintf("malformed secret reference '%s' — the form is ${secret:NAME} with NAME = [A-Z0-9_]+.", jstext.Head(malformed, 80)))
	}
	return found
}

// plainText returns a string outside any config, and reports a reference in it.
func (c *checker) plainText(node yamldoc.Node, site string) string {
	for _, reference := range c.references(node, site) {
		c.report(node, site, fmt.Sprintf("'%s' is not allowed here — secret references are legal only inside string values under 'config'.", written(reference.Name)))
	}
	return node.Value.Text()
}
