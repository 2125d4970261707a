package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/palisade-dev/palisade/internal/review/facts"
	"github.com/palisade-dev/palisade/internal/safetext"
)

const (
	maxDrawnSteps = 150
	maxDrawnEdges = 600
	maxNodeLines  = 500
	maxBoxLines   = 5
	boxColumns    = 31
	headHeight    = 50
	lineHeight    = 18
)

// A node is a step, or code that ran outside any step, with what it did.
type node struct {
	name, kind string
	step       *facts.Step
	alarming   bool
	lines      []line
}

type line struct {
	text  string
	class string // alarm, effect or rule
}

// nodes returns the steps in their order, then what ran outside them.
func nodes(r *facts.Report) []*node {
	var all []*node
	steps, users, others := map[string]*node{}, map[string][]*node{}, map[string]*node{}
	for i := range r.Steps {
		n := stepNode(&r.Steps[i])
		all, steps[n.name] = append(all, n), n
		for _, unit := range []string{"handler " + n.step.Handler, "adapter " + n.step.Adapter} {
			users[unit] = append(users[unit], n)
		}
	}
	alarms := map[facts.Location]bool{}
	for _, f := range r.Findings {
		if isAlarming(f) {
			alarms[f.Location] = true
			for _, name := range f.Steps {
				if n := steps[name]; n != nil {
					n.alarming = true
				}
			}
		}
	}

	note := func(origin facts.Origin, text string) {
		owners := users[origin.Unit]
		if n := steps[origin.Step]; n != nil {
			owners = []*node{n}
		} else if origin.Phase == facts.Load || owners == nil {
			name, kind := cmp.Or(origin.Unit, "other code"), "no step uses it"
			if origin.Phase == facts.Load {
				name, kind = "while loading", "before any step"
			}
			if others[name] == nil {
				others[name] = &node{name: name, kind: kind}
				all = append(all, others[name])
			}
			owners = []*node{others[name]}
		}
		for _, n := range owners {
			l := line{text, "effect"}
			if origin.Location.File != "" && alarms[origin.Location] && (n.alarming || n.step == nil) {
				l.class, n.alarming = "alarm", true
			}
			if len(n.lines) < maxNodeLines && !slices.Contains(n.lines, l) {
				n.lines = append(n.lines, l)
			}
		}
	}
	for _, f := range r.Observed.Flows {
		note(f.Origin, f.Name+" → "+strings.TrimSpace(f.Encoding+" "+f.Sink))
	}
	for _, l := range r.Observed.Limits {
		note(l.Origin, "limit "+l.Limit)
	}
	for _, e := range r.Observed.Effects {
		if e.Kind == facts.KindNet {
			note(e.Origin, e.Method+" "+cmp.Or(e.Host, e.Target))
		} else {
			note(e.Origin, e.Kind+" "+e.Target)
		}
	}
	order := []string{"alarm", "effect", "rule"}
	for _, n := range all {
		slices.SortStableFunc(n.lines, func(a, b line) int { return slices.Index(order, a.class) - slices.Index(order, b.class) })
	}
	return all
}

func stepNode(s *facts.Step) *node {
	n := &node{name: s.Name, kind: s.Execution, step: s}
	if s.Gate {
		n.kind += " · human gate"
	}
	if uses := cmp.Or(s.Service, s.Handler); uses != "" {
		n.kind += " · " + uses
	}
	add := func(class, prefix string, texts []string) {
		for _, text := range texts {
			n.lines = append(n.lines, line{prefix + text, class})
		}
	}
	add("effect", "tool ", s.Tools)
	add("rule", "when ", s.When)
	add("rule", "needs ", s.Guards)
	return n
}

// graph draws the nodes, or lists those with effects if they are too many to draw.
func (p *page) graph(all []*node) {
	index, links := map[string]int{}, 0
	for i, n := range all {
		if n.step != nil {
			index[n.name] = i
			links += len(n.step.DependsOn)
		}
	}
	if len(all) > maxDrawnSteps || links > maxDrawnEdges {
		p.section(stepTable(all))
		return
	}
	boxes := make([]box, len(all))
	for i, n := range all {
		b := &boxes[i]
		b.height = headHeight
		if len(n.lines) > 0 {
			b.height += 10 + lineHeight*min(len(n.lines), maxBoxLines)
		}
		if n.step == nil {
			continue
		}
		b.last = n.step.Execution == "finalizer"
		for _, name := range n.step.DependsOn {
			if parent, ok := index[name]; ok && !slices.Contains(b.parents, parent) {
				b.parents = append(b.parents, parent)
			}
		}
	}
	edges, width, height := layOut(boxes)

	p.f(`<section><h2>Steps and their effects</h2><div class="card graph">`)
	p.f(`<svg role="group" aria-label="The step graph" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d">`, width, height)
	for _, route := range edges {
		p.edge(route)
	}
	for i, n := range all {
		p.node(n, boxes[i])
	}
	p.f("</svg></div></section>")
}

func (p *page) edge(route edge) {
	const arrow = 6
	end := route[len(route)-1]
	route[len(route)-1].y -= arrow
	p.f(`<path class="edge" d="M%d %d`, route[0].x, route[0].y)
	for i := 1; i < len(route); i += 2 {
		from, to := route[i], route[i+1]
		p.f("V%dC%d %d %d %[3]d %[4]d %d", from.y, from.x, (from.y+to.y)/2, to.x, to.y)
	}
	p.f(`"/><path class="arrow" d="M%d %dl-4 -7h8z"/>`, end.x, end.y)
}

func (p *page) node(n *node, b box) {
	class := "loose"
	if n.step != nil {
		class = "step"
		if n.step.Gate || n.step.Execution == "guard" {
			class = "check"
		}
	}
	if n.alarming {
		class += " alarming"
	}
	left := b.x - boxWidth/2
	p.f(`<g class="node %s"><rect x="%d" y="%d" width="%d" height="%d" rx="8"/>`, class, left, b.y, boxWidth, b.height)
	// The inner svg clips characters that are wider than a column.
	p.f(`<svg x="%d" y="%d" width="%d" height="%d">`, left+12, b.y, boxWidth-18, b.height)
	text := func(class, text string, y, columns int) {
		p.f(`<text class="%s" y="%d">%s<title>%s</title></text>`, class, y, safetext.Label(text, columns), text)
	}
	text("name", n.name, 22, boxColumns-4)
	text("kind", n.kind, 39, boxColumns+3)
	if len(n.lines) > 0 {
		p.f(`<path class="divider" d="M0 %dh%d"/>`, headHeight, boxWidth-24)
	}
	for i, l := range n.lines[:min(len(n.lines), maxBoxLines)] {
		if i == maxBoxLines-1 && len(n.lines) > maxBoxLines {
			l = line{fmt.Sprintf("and %d more", len(n.lines)-i), "rule"}
		}
		text(l.class, l.text, headHeight+lineHeight*(i+1), boxColumns)
	}
	p.f("</svg></g>")
}

func stepTable(all []*node) table {
	t := table{title: "Steps and their effects", note: "The workflow is too large to draw. These are the steps with effects or conditions.", head: []string{"Step", "Kind", "Effects"}}
	for _, alarming := range []bool{true, false} {
		for _, n := range all {
			if n.alarming != alarming || !alarming && len(n.lines) == 0 {
				continue
			}
			texts := make([]string, len(n.lines))
			for i, l := range n.lines {
				texts[i] = l.text
			}
			t.add(code(n.name), prose(n.kind), codes(texts))
		}
	}
	return t
}
