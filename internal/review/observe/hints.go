package observe

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/loader"
)

// Hints only choose inputs and replies, so a rough reading of the text serves. No finding rests on one.
const (
	maxHintSource = 1 << 20
	maxHintKeys   = 64
	maxHintDepth  = 5
)

// chain matches a name and the members that are read from it.
const chain = `[A-Za-z_$][\w$]*(?:\??\.[\w$]+|(?:\?\.)?\[(?:["'][\w$-]+["']|\d)\])*`

// hints is what the project's own code seems to expect where no schema says.
type hints struct {
	roots  map[string]*shape   // by the name that the code reads it from, such as params
	values map[string][]string // the texts that a name is compared with
}

// shape is the members that code reads from a value. A nil one says nothing.
type shape struct{ members map[string]*shape }

func (h *hints) of(root string) *shape { return h.roots[root] }

func (s *shape) at(name string) *shape {
	if s == nil {
		return nil
	}
	return s.members[name]
}

func (s *shape) names() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.members))
}

func (s *shape) add(path []string) {
	for _, name := range path[:min(len(path), maxHintDepth)] {
		if s.members[name] == nil {
			if len(s.members) >= maxHintKeys {
				return
			}
			s.members[name] = &shape{map[string]*shape{}}
		}
		s = s.members[name]
	}
}

func readHints(project *loader.Project, root string) *hints {
	h := &hints{roots: map[string]*shape{}, values: map[string][]string{}}
	if project.Graph == nil {
		return h
	}
	var own strings.Builder
	for _, module := range project.Graph.Modules() {
		if !inPackage(root, module.Path) && own.Len()+len(module.Source) <= maxHintSource {
			own.WriteString(module.Source + "\n")
		}
	}
	source := own.String()
	word := regexp.MustCompile(`[\w$-]+`)
	locals := readAliases(source)
	for _, found := range regexp.MustCompile(chain+`\(?`).FindAllString(source, -1) {
		names := word.FindAllString(found, -1)
		h.addChain(names)
		// No made-up value has a method of its own.
		if last := len(names) - 1; strings.HasSuffix(found, "(") && !isOneOf(names[last], builtinMembers) {
			names = names[:last]
		}
		if len(names) > 1 {
			locals.expand(names, 0, h.addChain)
		}
	}
	// const { a, b } = x.y, and the parameter { params: { a, b } }
	for _, found := range regexp.MustCompile(`\{([^{};()]*)\}\s*=\s*(await\b|`+chain+`)|\b(params|config):\s*\{([\w\s,]*)\}`).FindAllStringSubmatch(source, -1) {
		from := word.FindAllString(found[2]+found[3], -1)
		for part := range strings.SplitSeq(found[1]+found[4], ",") {
			if name := word.FindString(part); name != "" {
				h.addChain(append(slices.Clip(from), name))
				locals.expand(append(slices.Clip(from), name), 0, h.addChain)
			}
		}
	}
	switched := ""
	for _, found := range regexp.MustCompile(`(\w+)\s*[!=]==?\s*["']([\w./:-]+)["']|\bswitch\s*\([^()]*?(\w+)\s*\)|\bcase\s+["']([\w./:-]+)["']`).FindAllStringSubmatch(source, -1) {
		switch {
		case found[3] != "":
			switched = found[3]
		case found[4] != "":
			h.addValue(switched, found[4])
		case !isOneOf(found[2], "string number boolean object undefined function"):
			h.addValue(found[1], found[2])
		}
	}
	return h
}

func (h *hints) addChain(names []string) {
	for i, name := range names[:min(len(names), 2*maxHintDepth)] {
		switch {
		case isOneOf(name, "params run_params config resources content env"):
		case i == 0 && isOneOf(name, "await data body json reply result payload answer page parsed"), i == 1 && name == "data":
			name = "reply"
		default:
			continue
		}
		if h.roots[name] == nil {
			h.roots[name] = &shape{map[string]*shape{}}
		}
		h.roots[name].add(names[i+1:])
		return
	}
}

func (h *hints) addValue(name, value string) {
	if known := h.values[name]; len(known) < maxOptions && !slices.Contains(known, value) {
		h.values[name] = append(known, value)
	}
}
