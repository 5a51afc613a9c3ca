package study

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/randfeat/randfeat/solver"
)

// Args are the arguments of `randfeat study` that run s, as flags each followed by
// its value, at full precision. Defaults are spelled out, so that a later release
// reads them alike. For a valid Spec none needs quoting in a shell.
func (s Spec) Args() []string {
	s, _ = s.Normalized() // a faulty Spec gives arguments with the same fault
	var args []string
	for _, axis := range s.axes() {
		args = append(args, "--"+axis.Name, axis.text())
	}
	for _, flag := range s.scalars() {
		args = append(args, "--"+flag.name, flag.value)
	}
	return append(args, "--replicates", strconv.Itoa(s.Replicates))
}

// Command is the command line that repeats the study.
func (s Spec) Command() string { return "randfeat study " + strings.Join(s.Args(), " ") }

type flagValue struct{ name, value string }

// scalars lists the flags that are not swept and that bear on a replicate's values.
func (s Spec) scalars() []flagValue {
	flags := []flagValue{
		{"design", string(s.Design)},
		{"signal", formatNumber(s.Signal)},
		{"nonlinear", formatNumber(s.Nonlinear)},
		{"intercept", formatNumber(s.Intercept)},
		{"seed", strconv.FormatUint(s.Seed, 10)},
		{"level", formatNumber(s.Level)},
		{"metrics", join(s.Metrics)},
	}
	if slices.Contains(s.Metrics, solver.PredCoverage) {
		flags = append(flags, flagValue{"test-points", strconv.Itoa(s.TestPoints)})
	}
	return flags
}

// text is the axis as a list.
func (a Axis) text() string {
	labels := make([]string, a.Len())
	for i := range labels {
		labels[i] = a.Label(i)
	}
	return join(labels)
}

func join[T ~string](words []T) string {
	var b strings.Builder
	for i, word := range words {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(string(word))
	}
	return b.String()
}

// ProgramVersion is this module's version in the running program, as Go's build
// recorded it, or "(devel)".
func ProgramVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/randfeat/randfeat" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}

// DescribeCell names a cell in a message, as in "d 100, n 300, features 600, relu,
// lambda 0.001, noise 0.2".
func DescribeCell(c solver.Cell) string {
	return fmt.Sprintf("d %d, n %d, features %d, %v, lambda %.6g, noise %.6g", c.D, c.Samples, c.Features, c.Activation, c.Lambda, c.Noise)
}
