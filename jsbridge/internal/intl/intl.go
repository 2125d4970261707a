// Package intl is the host's half of Intl and locale formatting. It gives the
// answer of Node 24, whose ICU it follows step by step, or refuses.
package intl

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/palisade-dev/palisade/jsbridge/internal/op"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox"
)

const (
	maxRequest = 4096 // bytes of locales and options
	maxCached  = 512
)

// Operations returns the operations whose names start with "intl.".
func Operations() op.Table {
	table := op.Table{
		"intl.resolve": withService(func(s service, _ op.Context, _ op.Args) (sandbox.Value, error) {
			return sandbox.JSON(jsonv.Object(s.resolved()...).String()), nil
		}),
		"intl.check":     withService(func(service, op.Context, op.Args) (sandbox.Value, error) { return nil, nil }),
		"intl.format":    formatting(parts.text),
		"intl.parts":     formatting(parts.json),
		"intl.call":      withService(callService),
		"intl.locale":    describeLocale,
		"intl.supports":  supportsLocale,
		"intl.values":    supportedValues,
		"intl.case":      changeCase,
		"intl.zone":      func(c op.Context, _ op.Args) (sandbox.Value, error) { return hostZoneName(c.Zone()) },
		"intl.zoneName":  hostZoneLabel,
		"intl.fromLocal": fromLocal,
		"intl.parseDate": parseDate,
	}
	for name, run := range table {
		table[name] = func(c op.Context, args op.Args) (sandbox.Value, error) {
			value, err := run(c, args)
			if lack, ok := errors.AsType[unsupported](err); ok {
				return nil, op.Unsupported(c, string(lack))
			}
			return value, err
		}
	}
	return table
}

// unsupported names something that Node can do and we cannot do exactly.
type unsupported string

func (u unsupported) Error() string { return string(u) }

func lacking(format string, args ...any) error { return unsupported(fmt.Sprintf(format, args...)) }

func rangeError(format string, args ...any) error {
	return op.Exception{Name: "RangeError", Message: fmt.Sprintf(format, args...)}.Throw()
}

func typeError(message string) error {
	return op.Exception{Name: "TypeError", Message: message}.Throw()
}

// A service is one of Intl's classes with its options applied. Guests share it, so it never changes.
type service interface{ resolved() []jsonv.Field }

type formatter interface {
	format(args op.Args) (parts, error)
}

type caller interface {
	call(c op.Context, args op.Args) (sandbox.Value, error)
}

// services are kept by the text that asks for them, so a guest holds no handle.
var services struct {
	sync.Mutex
	byRequest map[string]service
}

func serviceFor(text string) (service, error) {
	services.Lock()
	defer services.Unlock()
	if s := services.byRequest[text]; s != nil {
		return s, nil
	}
	r, err := parseRequest(text)
	if err != nil {
		return nil, err
	}
	build := map[string]func(*request) service{
		"DateTimeFormat": newDateFormat, "NumberFormat": newNumberFormat, "Collator": newCollator, "PluralRules": newPluralRules,
		"RelativeTimeFormat": newRelativeFormat, "ListFormat": newListFormat, "DisplayNames": newDisplayNames, "Segmenter": newSegmenter,
	}[r.Class]
	if build == nil {
		return nil, lacking("Intl.%s", r.Class)
	}
	s := build(r)
	if r.err != nil {
		return nil, r.err
	}
	if services.byRequest == nil || len(services.byRequest) >= maxCached {
		services.byRequest = map[string]service{}
	}
	services.byRequest[text] = s
	return s, nil
}

func withService(use func(service, op.Context, op.Args) (sandbox.Value, error)) op.Func {
	return func(c op.Context, args op.Args) (sandbox.Value, error) {
		s, err := serviceFor(args.String(0))
		if err != nil {
			return nil, err
		}
		return use(s, c, args[1:])
	}
}

func callService(s service, c op.Context, args op.Args) (sandbox.Value, error) {
	if s, ok := s.(caller); ok {
		return s.call(c, args)
	}
	return nil, typeError("Incompatible receiver")
}

func formatting(show func(parts) sandbox.Value) op.Func {
	return withService(func(s service, _ op.Context, args op.Args) (sandbox.Value, error) {
		f, ok := s.(formatter)
		if !ok {
			return nil, typeError("Incompatible receiver")
		}
		result, err := f.format(args)
		return show(result), err
	})
}

type part struct{ kind, value, unit string }

type parts []part

const literal = "literal"

func (p *parts) add(kind, value string) {
	switch last := len(*p) - 1; {
	case value == "":
	case kind == literal && last >= 0 && (*p)[last].kind == literal:
		(*p)[last].value += value
	default:
		*p = append(*p, part{kind: kind, value: value})
	}
}

// addTrimmed adds text whose outer spaces are literals.
func (p *parts) addTrimmed(kind, text string) {
	core := strings.TrimSpace(text)
	before, after, _ := strings.Cut(text, core)
	p.add(literal, before)
	p.add(kind, core)
	p.add(literal, after)
}

func (p *parts) addAll(more parts) {
	for _, one := range more {
		p.add(one.kind, one.value)
	}
}

func (p parts) text() sandbox.Value {
	var text strings.Builder
	for _, one := range p {
		text.WriteString(one.value)
	}
	return text.String()
}

func (p parts) json() sandbox.Value {
	items := make([]jsonv.Value, len(p))
	for i, one := range p {
		fields := []jsonv.Field{textField("type", one.kind), textField("value", one.value)}
		if one.unit != "" {
			fields = append(fields, textField("unit", one.unit))
		}
		items[i] = jsonv.Object(fields...)
	}
	return sandbox.JSON(jsonv.Array(items...).String())
}

func textField(name, value string) jsonv.Field { return jsonv.F(name, jsonv.String(value)) }

func intField(name string, value int) jsonv.Field { return jsonv.F(name, jsonv.Int(value)) }
