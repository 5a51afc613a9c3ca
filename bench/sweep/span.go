package sweep

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

// span is a range of a sweep. It may descend.
type span struct {
	lo, hi    float64
	count     int
	geometric bool
}

func (r span) check() error {
	switch {
	case r.count < 1 || r.count > maxValues:
		return fmt.Errorf("a range's count must be a whole number from 1 to %d", maxValues)
	case r.count == 1 && r.lo != r.hi:
		return errors.New("a range includes both ends, so its count must be 2 or more")
	case r.geometric && min(r.lo, r.hi) <= 0:
		return errors.New("the ends of a log range must be positive")
	}
	return nil
}

func (r span) values() []float64 {
	values := make([]float64, r.count)
	for i := range values {
		values[i] = r.at(i)
	}
	return values
}

func (r span) at(i int) float64 {
	t := float64(i) / float64(r.count-1)
	switch {
	case i == 0:
		return r.lo
	case i == r.count-1:
		return r.hi
	case r.geometric:
		return tidy(math.Pow(r.lo, 1-t) * math.Pow(r.hi, t))
	}
	return tidy(r.lo*(1-t) + r.hi*t)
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
