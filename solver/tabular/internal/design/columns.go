package design

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Moments gives the mean of values and their root mean square about it. The
// spread is 0 if the values differ by rounding at most.
func Moments(values []float64) (mean, spread float64) {
	low, high := floats.Min(values), floats.Max(values)
	if high-low <= 0x1p-50*max(math.Abs(low), math.Abs(high)) {
		return values[0], 0
	}
	n := float64(len(values))
	// Summing differences, in units of the range, survives any shift and scale.
	for _, v := range values {
		mean += v - values[0]
	}
	mean = values[0] + mean/n
	for _, v := range values {
		deviation := (v - mean) / (high - low)
		spread += deviation * deviation
	}
	return mean, math.Sqrt(spread/n) * (high - low)
}

// Distinct counts the different values, but stops counting at limit.
func Distinct(values []float64, limit int) int {
	seen := make(map[float64]bool, limit)
	for _, v := range values {
		if seen[v] = true; len(seen) == limit {
			break
		}
	}
	return len(seen)
}
