package study

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/randfeat/randfeat/bench/sweep"
	"github.com/randfeat/randfeat/solver"
)

// Command is the command line that repeats the study, at full precision. Defaults
// are spelled out, so that a later release reads it alike. For a valid Spec no word
// needs quoting in a shell.
func (s Spec) Command() string {
	s, _ = s.Normalized() // a faulty Spec gives a command with the same fault
	var flags []flagValue
	for _, axis := range s.axes() {
		flags = append(flags, axis.flag())
	}
	words := []string{"randfeat study"}
	for _, flag := range append(flags, s.scalars()...) {
		words = append(words, "--"+flag.name, flag.value)
	}
	return strings.Join(append(words, "--replicates", strconv.Itoa(s.Replicates)), " ")
}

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

// flag is the axis as it would be typed, with ranges where they give its very values.
func (a Axis) flag() flagValue {
	var items []string
	switch {
	case a.Name == "d" || a.Name == "n" || a.Name == "features":
		sizes := make([]int, len(a.Values))
		for i, v := range a.Values {
			sizes[i] = int(v)
		}
		items = []string{sweep.FormatSizes(sizes)}
	case len(a.Values) > 0:
		items = []string{sweep.Format(a.Values)}
	}
	return flagValue{a.Name, join(append(items, a.Words...))}
}

// brief is the flag as typed, with a long list cut down to its ends.
func (f flagValue) brief() string {
	if items := strings.Split(f.value, ","); len(items) > 12 {
		return fmt.Sprintf("--%s %s,%s,...,%s (%d items)", f.name, items[0], items[1], items[len(items)-1], len(items))
	}
	return "--" + f.name + " " + f.value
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
