// Package sweep reads and writes the values of a swept flag: a comma-separated list whose
// items are numbers, ranges lo:hi:count, or geometric ranges log:lo:hi:count.
package sweep

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxValues is the most values in one sweep.
const maxValues = 100_000

// Options chooses the words that a sweep may hold beside numbers.
type Options struct {
	Inf bool // "inf", for +∞
	Opt bool // "opt", for the best penalty
}

// Sweep is a parsed sweep.
type Sweep struct {
	// Values are ascending and distinct, and never NaN.
	Values []float64
	// Opt reports whether the word "opt" was among them.
	Opt bool
}

// Parse reads a sweep. Ranges include both ends.
func Parse(text string, allow Options) (Sweep, error) {
	var s Sweep
	for item := range strings.SplitSeq(strings.ToLower(text), ",") {
		item = strings.TrimSpace(item)
		if item == "opt" && allow.Opt {
			s.Opt = true
			continue
		}
		values, err := parseItem(item, allow.Inf)
		if err != nil {
			return Sweep{}, err
		}
		if s.Values = append(s.Values, values...); len(s.Values) > maxValues {
			return Sweep{}, fmt.Errorf("a sweep holds at most %d values", maxValues)
		}
	}
	slices.Sort(s.Values)
	s.Values = slices.Compact(s.Values)
	return s, nil
}

// ParseSizes reads a sweep of whole numbers from 1 to most, rounding each value
// to the nearest. The result is ascending and distinct.
func ParseSizes(text string, most int) ([]int, error) {
	s, err := Parse(text, Options{})
	if err != nil {
		return nil, err
	}
	sizes := make([]int, len(s.Values))
	for i, v := range s.Values {
		size := math.Round(v)
		if size < 1 || size > float64(most) {
			return nil, fmt.Errorf("must be from 1 to %d, not %v", most, v)
		}
		sizes[i] = int(size)
	}
	return slices.Compact(sizes), nil
}

func parseItem(item string, allowInf bool) ([]float64, error) {
	fields := strings.Split(item, ":")
	switch {
	case item == "":
		return nil, errors.New("a value is empty")
	case len(fields) == 1:
		v, err := parseNumber(item, allowInf)
		return []float64{v}, err
	case len(fields) == 3 && fields[0] != "log":
		return parseRange(fields, false)
	case len(fields) == 4 && fields[0] == "log":
		return parseRange(fields[1:], true)
	}
	return nil, errors.New("a range is lo:hi:count or log:lo:hi:count")
}

func parseNumber(text string, allowInf bool) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, -1) || math.IsInf(v, 1) && !allowInf {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	if v == 0 {
		return 0, nil // and never −0
	}
	return v, nil
}

func parseRange(fields []string, geometric bool) ([]float64, error) {
	lo, err := parseNumber(fields[0], false)
	if err != nil {
		return nil, err
	}
	hi, err := parseNumber(fields[1], false)
	if err != nil {
		return nil, err
	}
	count, _ := strconv.Atoi(strings.TrimSpace(fields[2])) // a fault gives a count that check refuses
	r := span{lo, hi, count, geometric}
	if err := r.check(); err != nil {
		return nil, err
	}
	return r.values(), nil
}
