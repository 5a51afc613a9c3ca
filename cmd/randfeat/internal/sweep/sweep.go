// Package sweep parses the values of a swept flag: a comma-separated list whose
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

// MaxValues is the most values in one sweep.
const MaxValues = 100_000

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
		if s.Values = append(s.Values, values...); len(s.Values) > MaxValues {
			return Sweep{}, fmt.Errorf("a sweep holds at most %d values", MaxValues)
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
	count, err := strconv.Atoi(strings.TrimSpace(fields[2]))
	switch {
	case err != nil || count < 1 || count > MaxValues:
		return nil, fmt.Errorf("a range's count must be a whole number from 1 to %d", MaxValues)
	case count == 1 && lo != hi:
		return nil, errors.New("a range includes both ends, so its count must be 2 or more")
	case geometric && min(lo, hi) <= 0:
		return nil, errors.New("the ends of a log range must be positive")
	}
	values := make([]float64, count)
	for i := 1; i < count-1; i++ {
		t := float64(i) / float64(count-1)
		if geometric {
			values[i] = tidy(math.Pow(lo, 1-t) * math.Pow(hi, t))
		} else {
			values[i] = tidy(lo*(1-t) + hi*t)
		}
	}
	values[0], values[count-1] = lo, hi
	return values, nil
}

// tidy drops the digits that hold only rounding error, so that a range gives 0.3
// and not 0.30000000000000004.
func tidy(v float64) float64 {
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 13, 64), 64)
	if err != nil {
		return v
	}
	return rounded
}
