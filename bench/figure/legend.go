package figure

import (
	"fmt"
	"reflect"
	"slices"
)

const (
	maxLegendEntries = 40
	legendLine       = 12.0
	keyWidth         = 20.0
	keyGap           = 4.0
	entryGap         = 12.0
)

// legend holds an entry for each label, in order of appearance.
type legend []legendEntry

type legendEntry struct {
	label string
	key   []shape
}

func (l *legend) add(label string, key shape) {
	if label == "" {
		return
	}
	i := slices.IndexFunc(*l, func(e legendEntry) bool { return e.label == label })
	if i < 0 {
		i, *l = len(*l), append(*l, legendEntry{label: label})
	}
	entry := &(*l)[i]
	if !slices.ContainsFunc(entry.key, func(s shape) bool { return reflect.DeepEqual(s, key) }) {
		entry.key = append(entry.key, key)
	}
}

func (l *legend) merge(other legend) {
	for _, entry := range other {
		for _, key := range entry.key {
			l.add(entry.label, key)
		}
	}
}

// legendLayout is a legend set in as many columns as fit, read along the rows.
type legendLayout struct {
	entries legend
	columns []float64 // widths
}

func (l legend) layout(width float64) legendLayout {
	entries := slices.Clone(l)
	if len(entries) > maxLegendEntries {
		more := legendEntry{label: fmt.Sprintf("and %d more", len(entries)-maxLegendEntries+1)}
		entries = append(entries[:maxLegendEntries-1], more)
	}
	widths := make([]float64, len(entries))
	for i := range entries {
		entries[i].label = shorten(entries[i].label, tickFont, width-keyWidth-keyGap)
		widths[i] = keyWidth + keyGap + textWidth(entries[i].label, tickFont) + entryGap
	}
	for rows := 1; ; rows++ {
		columns := make([]float64, max(1, (len(entries)+rows-1)/rows))
		for i, w := range widths {
			columns[i%len(columns)] = max(columns[i%len(columns)], w)
		}
		if len(columns) == 1 || sum(columns)-entryGap <= width {
			return legendLayout{entries, columns}
		}
	}
}

func (l legendLayout) height() float64 {
	if len(l.entries) == 0 {
		return 0
	}
	return legendLine * float64((len(l.entries)+len(l.columns)-1)/len(l.columns))
}

// draw hangs the legend from the middle of its top edge.
func (l legendLayout) draw(out surface, top point) {
	for i, entry := range l.entries {
		row, column := i/len(l.columns), i%len(l.columns)
		x := top.x - (sum(l.columns)-entryGap)/2 + sum(l.columns[:column])
		y := top.y - legendLine*(float64(row)+0.5)
		v := viewport{
			frame: frame{x, y - 3.5, x + keyWidth, y + 3.5},
			x:     &scale{low: -1, high: 1}, y: &scale{low: -1, high: 1},
		}
		for _, key := range entry.key {
			v.paint(out, key)
		}
		caption{text: entry.label, size: tickFont, color: ink}.draw(out, point{x + keyWidth + keyGap, y})
	}
}

func sum(values []float64) float64 {
	total := 0.0
	for _, v := range values {
		total += v
	}
	return total
}
