package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/randfeat/randfeat/bench/study"
	"github.com/randfeat/randfeat/cmd/randfeat/internal/output"
	"github.com/randfeat/randfeat/solver"
)

var cellColumns = []string{"d", "n", "features", "activation", "lambda", "noise"}

func cellValues(c solver.Cell) []any {
	return []any{c.D, c.Samples, c.Features, c.Activation, c.Lambda, c.Noise}
}

// printResults prints a study's summary, and warns of its failures.
func printResults(cmd *cobra.Command, r *study.Results, format output.Format) error {
	defer warnOfFailures(cmd, r)
	if format == output.Table {
		return printSummaryTable(cmd.OutOrStdout(), r)
	}
	w := output.NewWriter(cmd.OutOrStdout(), format, slices.Concat(cellColumns, []string{"metric", "count", "failed", "mean", "sd", "mcse", "theory"})...)
	for _, s := range r.Summary() {
		w.Row(append(cellValues(s.Cell), s.Metric, s.Count, s.Failed, s.Mean, s.SD, s.MCSE, s.Theory)...)
	}
	return w.Close()
}

// printSummaryTable gives the chosen metrics a row for each cell, two metrics to a
// panel so that it fits a terminal. What all cells share goes in a heading.
func printSummaryTable(out io.Writer, r *study.Results) error {
	varying, shared := splitCellColumns(r.Cells)
	fmt.Fprintln(out, strings.Join(append(shared, plural(len(r.Replicates), "replicate")), ", "))
	summary := r.Summary()
	anyFailed := slices.ContainsFunc(summary, func(s study.Statistic) bool { return s.Failed > 0 })
	for metrics := range slices.Chunk(r.Spec.Metrics, 2) {
		columns := pick(cellColumns, varying)
		for _, m := range metrics {
			columns = append(columns, "  "+string(m), "mcse", "limit")
		}
		if anyFailed {
			columns = append(columns, "  failed")
		}
		fmt.Fprintln(out)
		w := output.NewWriter(out, output.Table, columns...)
		for c, cell := range r.Cells {
			row, stats := pick(cellValues(cell), varying), summary[c*len(r.Metrics):]
			for _, m := range metrics {
				s := stats[slices.Index(r.Metrics, m)]
				row = append(row, significant(s.Mean, 4), significant(s.MCSE, 2), significant(s.Theory, 4))
			}
			if anyFailed {
				row = append(row, stats[0].Failed)
			}
			w.Row(row...)
		}
		if err := w.Close(); err != nil {
			return err
		}
	}
	return nil
}

// splitCellColumns gives the cell columns that vary, and the others with their values.
func splitCellColumns(cells []solver.Cell) (varying []int, shared []string) {
	for i, first := range cellValues(cells[0]) {
		if slices.ContainsFunc(cells, func(c solver.Cell) bool { return cellValues(c)[i] != first }) {
			varying = append(varying, i)
		} else if v, ok := first.(float64); ok {
			shared = append(shared, fmt.Sprintf("%s %.6g", cellColumns[i], v))
		} else {
			shared = append(shared, fmt.Sprint(cellColumns[i], " ", first))
		}
	}
	return varying, shared
}

func pick[T any](values []T, indices []int) (picked []T) {
	for _, i := range indices {
		picked = append(picked, values[i])
	}
	return picked
}

// significant shows v to so many significant digits, trailing zeros included.
func significant(v float64, digits int) any {
	if v == 0 || math.IsNaN(v) || math.IsInf(v, 0) {
		return v
	}
	return output.Figure(strings.TrimSuffix(fmt.Sprintf("%#.*g", digits, v), "."))
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

var failureCauses = map[solver.Status]string{
	solver.Singular:    "the Gram matrix is not positive definite in float64; a larger --lambda helps",
	solver.Inaccurate:  "rounding error may exceed 0.1%; a larger --lambda helps",
	solver.Degenerate:  "a metric has no meaning or no finite value, as ppv at N = n and lambda 0",
	solver.Unconverged: "the series for the exact integrals does not converge; a larger --d helps",
}

// warnOfFailures gives one line to each cause.
func warnOfFailures(cmd *cobra.Command, r *study.Results) {
	failures := r.Failures()
	slices.SortStableFunc(failures, func(a, b study.Failure) int { return cmp.Compare(a.Status, b.Status) })
	for len(failures) > 0 {
		first, cells, rows := failures[0], 0, 0
		for ; len(failures) > 0 && failures[0].Status == first.Status; failures = failures[1:] {
			cells, rows = cells+1, rows+failures[0].Count
		}
		warnf(cmd, "%s failed as %s at %s (%s)",
			plural(rows, "replicate"), first.Status, describeCells(first.Cell, cells), failureCauses[first.Status])
	}
}

func describeCells(first solver.Cell, count int) string {
	if count == 1 {
		return study.DescribeCell(first)
	}
	return study.DescribeCell(first) + " and " + plural(count-1, "other cell")
}

// checkCells fails if a cell has replicates, but no good one.
func checkCells(r *study.Results) error {
	failed := map[solver.Cell]int{}
	var hopeless []solver.Cell
	for _, f := range r.Failures() {
		if failed[f.Cell] += f.Count; failed[f.Cell] == len(r.Replicates) {
			hopeless = append(hopeless, f.Cell)
		}
	}
	if len(hopeless) > 0 {
		return fmt.Errorf("there is no good replicate at %s", describeCells(hopeless[0], len(hopeless)))
	}
	return nil
}
