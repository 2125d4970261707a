package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/engine"
	"github.com/palisade-dev/palisade/loader/jsonv"
)

// valuePeers are the names that peers/values.mjs knows. The last does not call toJSON.
var valuePeers = []string{"quickjs-wasi, text", "quickjs-emscripten, text", "quickjs-wasi, handles"}

// The handlers. Walking every value takes far longer than crossing, so it mostly measures the interpreter.
const (
	readEachItem = `const items = [];
  let weight = 0;
  for (let i = params.items.length - 1; i >= 0; i--) {
    const item = params.items[i];
    weight += typeof item === "number" ? item : item.length ?? Object.keys(item).length;
    items.push(item);
  }
  return { data: { weight, items } };`
	walkEveryValue = `function weigh(value) {
    if (typeof value === "string") return value.length;
    if (typeof value !== "object" || value === null) return 1;
    let sum = 0;
    if (Array.isArray(value)) for (let i = 0; i < value.length; i++) sum += weigh(value[i]);
    else for (const key in value) sum += weigh(value[key]);
    return sum;
  }
  return { data: { weight: weigh(params), items: params.items.toReversed() } };`
	addAToJSON = `return { data: { items: params.items.toReversed(), at: { toJSON: () => 1 } } };`
)

type valueShape struct {
	name string
	item func(*rand.Rand) string // JSON text
}

var valueShapes = []valueShape{
	{"records", func(r *rand.Rand) string {
		return fmt.Sprintf(`{"id":%d,"name":"Customer %x","email":"c%d@shop.example","total":%.2f,"paid":%t,"note":null,"tags":["new","eu"]}`,
			r.IntN(1e6), r.Uint32(), r.IntN(1e6), 500*r.Float64(), r.IntN(2) == 0)
	}},
	{"long strings", func(*rand.Rand) string {
		return jsonv.String(strings.Repeat("The parcel was left at the \"back door\", as the customer had asked.\n", 800)).String()
	}},
	{"non-ASCII text", func(r *rand.Rand) string {
		return jsonv.String(strings.Repeat([]string{"Größe für Käse, ", "Посылка доставлена. ", "荷物は届きました。", "Thanks 😀📦 "}[r.IntN(4)], 1+r.IntN(40))).String()
	}},
	{"numbers", func(r *rand.Rand) string {
		return fmt.Sprintf("%d,%.3f,%v", r.IntN(1e5), 90*r.Float64(), r.NormFloat64())
	}},
	{"nesting", func(r *rand.Rand) string {
		depth := 1 + r.IntN(30)
		return strings.Repeat(`{"op":"not","args":[`, depth) + "true" + strings.Repeat("]}", depth)
	}},
	{"keys that never repeat", func(r *rand.Rand) string {
		fields := make([]string, 1+r.IntN(200))
		for i := range fields {
			fields[i] = fmt.Sprintf(`"sku-%x":%d`, r.Uint64(), r.IntN(100))
		}
		return "{" + strings.Join(fields, ",") + "}"
	}},
}

func (s valueShape) text(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	text := []byte(`{"items":[` + s.item(random))
	for len(text) < size {
		text = append(append(text, ','), s.item(random)...)
	}
	return string(text) + "]}"
}

func benchValues(b *bench) {
	compare := func(work string, size int, handler string, shapes []valueShape, peers []string, goal target) {
		folder := b.project(1, "export default { handlers: { work: { execute({ params }) { "+handler+" } } } };")
		extensions := load(folder)
		defer extensions.Close()
		var files []string
		for _, shape := range shapes {
			write(folder, shape.name, shape.text(size))
			files = append(files, filepath.Join(folder, shape.name))
		}
		theirs := make([][]float64, len(shapes))
		for _, peer := range peers {
			_, output := run(nodeCommand(append([]string{peersFolder + "/values.mjs", peer, filepath.Join(folder, "registry.mjs")}, files...)...), "]\n")
			var times []float64
			check(json.Unmarshal([]byte(output), &times))
			for i, ms := range times {
				theirs[i] = append(theirs[i], ms)
			}
		}
		for i, shape := range shapes {
			session := extensions.NewSession("values")
			ours, best := roundTrip(session, must(jsonv.Parse(readFile(files[i])))), slices.Min(theirs[i])
			session.Close()
			report(b, work+": "+shape.name, ours, elapsed(best*1e6), peers[slices.Index(theirs[i], best)], goal)
		}
	}
	compare("1 MB to a handler and back", 1e6, readEachItem, valueShapes, valuePeers, atMostTimes(1))
	compare("  the same, 10 MB", 1e7, readEachItem, valueShapes[:2], valuePeers, atMostTimes(1))
	compare("  1 MB, walking every value", 1e6, walkEveryValue, valueShapes, valuePeers, 0)
	compare("  1 MB, with a toJSON in the result", 1e6, addAToJSON, valueShapes[:1], valuePeers[:2], 0)
}

// roundTrip returns the time of the fastest call, by the same rule as the peers' script.
func roundTrip(session engine.Session, params jsonv.Value) elapsed {
	var result engine.HandlerResult
	call := each(1, func() {
		var err error
		result, _, err = session.CallHandler(context.Background(), engine.HandlerCall{Handler: "work", Params: params})
		check(err)
	})
	call()
	items := slices.Clone(result.Data.Get("items").Items())
	if slices.Reverse(items); jsonv.Array(items...).String() != params.Get("items").String() {
		log.Fatal("a value changed on its way through a handler")
	}
	var times []elapsed
	for start := time.Now(); len(times) < 2 || time.Since(start) < 200*time.Millisecond; {
		times = append(times, call().time)
	}
	return slices.Min(times)
}
