// Command bench measures realm beside its peers in one run, with all limits on,
// and exits 1 if a target is missed. Run it through `make bench`. An argument
// selects the group of that name, or else those whose names contain it.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

type group struct {
	name string
	run  func(*bench)
}

// Commands come first: a child's peak memory is never reported below this process's own.
var groups = []group{
	{"validate", benchValidate},
	{"start", benchStart},
	{"deno", benchDeno},
	{"wall", benchWall},
	{"fixtures", benchFixtures},
	{"packages", benchPackages},
	{"hash", benchHash},
	{"requests", benchRequests},
	{"containment", benchContainment},
	{"store", benchStoredStep},
	{"reading large runs", benchLargeRuns},
	{"reading many runs", benchManyRuns},
	{"gate", benchGate},
	{"listen rate", benchListen},
	{"listen neighbours", benchNeighbours},
	{"listen waiting", benchWaiting},
	{"workers", benchWorkers},
	{"soak", benchSoak},
	{"scale shapes", benchScaleShapes},
	{"scale steps", benchScaleSteps},
	{"scale modules", benchScaleModules},
	{"scale values", benchScaleValues},
	{"scale runs", benchScaleRuns},
	{"scale postgres", benchScalePostgres},
	{"instance", benchInstance},
	{"values", benchValues},
	{"compute", benchCompute},
}

type bench struct {
	scratch string
	table   *tabwriter.Writer
	missed  int
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 && os.Args[1] == libraryFlag {
		runEmbedded(os.Args[2], os.Args[3])
		return
	}
	b := &bench{scratch: must(os.MkdirTemp("", "realm-bench-")), table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	fmt.Printf("%s/%s, %d cores, %s, Node %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), nodeVersion())
	fmt.Fprintln(b.table, "Work\trealm\tPeer\t\tResult\tTarget\t")
	only := strings.Join(os.Args[1:], " ")
	isName := slices.ContainsFunc(groups, func(g group) bool { return g.name == only })
	for _, group := range groups {
		if group.name == only || !isName && strings.Contains(group.name, only) {
			group.run(b)
		}
	}
	check(b.table.Flush())
	check(os.RemoveAll(b.scratch))
	if b.missed > 0 {
		log.Fatalf("\n%d target(s) missed", b.missed)
	}
}

// target is a bound on ours ÷ theirs. The zero target only reports.
type target float64

func timesBetter(n float64) target { return target(1 / n) }
func atMostTimes(n float64) target { return target(n) }

func (t target) String() string {
	switch {
	case t == 0:
		return ""
	case t < 1:
		return fmt.Sprintf("%.3g× better", 1/float64(t))
	}
	return fmt.Sprintf("%.3g× the peer", float64(t))
}

func report[T interface {
	~int64
	fmt.Stringer
}](b *bench, work string, ours, theirs T, peer string, goal target) {
	result, verdict := target(float64(ours)/float64(theirs)), ""
	if goal != 0 && result > goal {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Fprintf(b.table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", work, ours, theirs, peer, result, goal, verdict)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
