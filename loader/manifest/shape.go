package manifest

import (
	"fmt"
	"math"
	"slices"

	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

const maxProblems = 100

// checker gathers a manifest's problems, one line each.
type checker struct {
	problems []string
	found    int // secret references
}

func (c *checker) report(node yamldoc.Node, place, problem string) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, place+": "+problem+atLine(node.Position.Line))
	} else if len(c.problems) == maxProblems {
		c.problems = append(c.problems, "… and more")
	}
}

func atLine(line int) string {
	if line == 0 {
		return ""
	}
	return fmt.Sprintf(" (line %d)", line)
}

// rule checks a node, which place names as Realm's schema errors do.
type rule func(c *checker, node yamldoc.Node, place string)

func (c *checker) checkShape(root yamldoc.Node) {
	text := ofKind(jsonv.KindString, "string")
	section := mapOf(object(map[string]rule{"use": text, "config": func(*checker, yamldoc.Node, string) {}}))
	slack := object(map[string]rule{
		"webhook_url": text, "bot_token": text, "channel_id": text, "app_token": text, "signing_secret": text,
		"events_port": countUpTo(65535), "reminder_interval_ms": countUpTo(math.Inf(1)), "escalation_threshold_ms": countUpTo(math.Inf(1)),
	})
	object(map[string]rule{
		"version":  constant(jsonv.Int(1)),
		"secrets":  orEmpty(object(map[string]rule{"sources": sources, "dotenv": text})),
		"adapters": orEmpty(section), "handlers": orEmpty(section), "processors": orEmpty(section),
		"notifiers": orEmpty(object(map[string]rule{
			"slack_gate": object(map[string]rule{"type": constant(jsonv.String("slack")), "config": slack}, "type", "config"),
		})),
	}, "version")(c, root, "manifest")
}

// orEmpty lets a key stand with nothing under it, as it does when its entries are commented out.
func orEmpty(check rule) rule {
	return func(c *checker, node yamldoc.Node, place string) {
		if !node.Value.IsNullish() {
			check(c, node, place)
		}
	}
}

func (c *checker) expect(node yamldoc.Node, place string, kind jsonv.Kind, name string) bool {
	if node.Value.Kind() != kind {
		c.report(node, place, "must be "+name)
	}
	return node.Value.Kind() == kind
}

func ofKind(kind jsonv.Kind, name string) rule {
	return func(c *checker, node yamldoc.Node, place string) { c.expect(node, place, kind, name) }
}

func object(keys map[string]rule, required ...string) rule {
	return func(c *checker, node yamldoc.Node, place string) {
		if !c.expect(node, place, jsonv.KindObject, "object") {
			return
		}
		for _, key := range required {
			if !node.Get(key).Present() {
				c.report(node, place, fmt.Sprintf("must have required property '%s'", key))
			}
		}
		for _, entry := range node.Entries() {
			if check := keys[entry.Key]; check != nil {
				check(c, entry, place+"/"+entry.Key)
			} else {
				c.report(entry, place, fmt.Sprintf("unknown key '%s'", entry.Key))
			}
		}
	}
}

func mapOf(check rule) rule {
	return func(c *checker, node yamldoc.Node, place string) {
		c.expect(node, place, jsonv.KindObject, "object")
		for _, entry := range node.Entries() {
			if len(entry.Key) > maxName {
				c.report(entry, place, fmt.Sprintf("a name must NOT have more than %d bytes", maxName))
				continue
			}
			check(c, entry, place+"/"+entry.Key)
		}
	}
}

func constant(want jsonv.Value) rule {
	return func(c *checker, node yamldoc.Node, place string) {
		if node.Value.String() != want.String() {
			c.report(node, place, "must be equal to constant")
		}
	}
}

func countUpTo(most float64) rule {
	return func(c *checker, node yamldoc.Node, place string) {
		switch n, ok := node.Value.AsNumber(); {
		case !ok || n != math.Trunc(n):
			c.report(node, place, "must be integer")
		case n < 1:
			c.report(node, place, "must be >= 1")
		case n > most:
			c.report(node, place, "must be <= "+jsonv.FormatNumber(most))
		}
	}
}

func sources(c *checker, node yamldoc.Node, place string) {
	if c.expect(node, place, jsonv.KindArray, "array") && len(node.Value.Items()) == 0 {
		c.report(node, place, "must NOT have fewer than 1 items")
	}
	for _, item := range node.Items() {
		if !slices.Contains([]string{SourceDotenv, SourceEnv}, item.Value.Text()) {
			c.report(item, place+"/"+item.Key, "must be equal to one of the allowed values")
		}
	}
}
