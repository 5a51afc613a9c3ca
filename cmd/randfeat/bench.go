package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/randfeat/randfeat/bench/figure"
	"github.com/randfeat/randfeat/bench/throughput"
	"github.com/randfeat/randfeat/cmd/randfeat/internal/output"
	"github.com/randfeat/randfeat/cmd/randfeat/internal/progress"
	"github.com/randfeat/randfeat/solver/backend"
)

const maxRepeats = 1000

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure each backend's speed",
		Long: `Times the operations of a replicate, and whole replicates, over sizes. Rates are
medians after a warm-up. With --backend auto it measures the CPU and then CUDA,
and compares their speed and their results.`,
		Example: "  randfeat bench --sizes 100x300x600,500x1500x3000 --plot bench.svg",
		Args:    cobra.NoArgs,
	}
	o := addBenchFlags(cmd)
	plot := cmd.Flags().String("plot", "", "draw the rates in this .svg, .pdf or .png `file`")
	hardware, format := addBackendFlags(cmd), addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := o.Validate(); err != nil {
			return err
		}
		if err := figure.CheckPath(*plot); *plot != "" && err != nil {
			return usageErrorf("--plot: %v", err)
		}
		backends, err := benchBackends(cmd, hardware)
		if err != nil {
			return err
		}
		meter := progress.New(cmd.ErrOrStderr(), "measurements")
		o.Progress = meter.Update
		rows, err := throughput.Run(cmd.Context(), backends, *o)
		meter.Close()
		if len(rows) > 0 { // an interrupted run still shows what it measured
			err = cmp.Or(err, printBench(cmd.OutOrStdout(), *format, rows))
		}
		if err == nil && *plot != "" {
			err = throughput.Figure(rows).Save(*plot)
		}
		return err
	}
	return cmd
}

func addBenchFlags(cmd *cobra.Command) *throughput.Options {
	o := throughput.DefaultOptions()
	cmd.Flags().Var(&parsedFlag{"list", listText(o.Sizes), func(text string) (err error) {
		o.Sizes, err = parseList(text, parseBenchSize)
		return err
	}}, "sizes", "problems, each as d x n x N")
	cmd.Flags().Var(&parsedFlag{"list", listText(o.Operations), func(text string) (err error) {
		o.Operations, err = parseList(text, func(name string) (throughput.Operation, error) {
			return throughput.Operation(strings.ToLower(name)), nil
		})
		return err
	}}, "operations", "what to time; gemm always is")
	addCountFlag(cmd, &o.Repeats, 1, maxRepeats, "repeats", "timed samples of each measurement")
	cmd.Flags().DurationVar(&o.Budget, "time", o.Budget, "time for each backend; what would overrun it is skipped")
	cmd.Flags().BoolVar(&o.Quick, "quick", false, "only check that everything runs: the rates mean little")
	addSeedFlag(cmd, &o.Seed)
	return &o
}

func parseBenchSize(text string) (size throughput.Size, err error) {
	errSize := errors.New("write each size as d x n x N, as in 100x300x600")
	parts := strings.Split(text, "x")
	if len(parts) != 3 {
		return size, errSize
	}
	for i, field := range []*int{&size.D, &size.Samples, &size.Features} {
		if *field, err = strconv.Atoi(strings.TrimSpace(parts[i])); err != nil {
			return size, errSize
		}
	}
	return size, nil
}

// benchBackends reads auto as every backend that opens, the CPU first.
func benchBackends(cmd *cobra.Command, f *backendFlags) ([]*backend.Selection, error) {
	best, err := f.choose(cmd)
	if err != nil {
		return nil, err
	}
	if f.name != backend.Auto || best.Name == backend.CPU {
		return []*backend.Selection{best}, nil
	}
	cpu, err := backend.Select(backend.CPU, backend.Options{Workers: f.workers})
	return []*backend.Selection{cpu, best}, err
}

func printBench(out io.Writer, format output.Format, rows []throughput.Row) error {
	if format == output.Table {
		return printBenchTables(out, rows)
	}
	w := output.NewWriter(out, format, "backend", "device", "operation", "d", "n", "features", "workers", "batch", "repeats",
		"seconds", "seconds_min", "seconds_max", "per_second", "gflops", "draws_per_second", "gemm_share",
		"peak_bytes", "speedup", "difference", "note")
	for _, r := range rows {
		w.Row(r.Backend, r.Device, r.Operation, r.Size.D, r.Size.Samples, r.Size.Features, r.Workers, r.Batch, r.Repeats,
			r.Seconds, r.MinSeconds, r.MaxSeconds, 1/r.Seconds, r.GFLOPS, r.DrawsPerSecond, r.GemmShare,
			r.PeakBytes, r.Speedup, r.Difference, r.Note)
	}
	return w.Close()
}

// printBenchTables gives each backend a table. Each starts with its Gemm row.
func printBenchTables(out io.Writer, rows []throughput.Row) error {
	columns := []string{"size", "operation", "per second", "spread", "rate", "of gemm", "at once", "memory", "vs cpu", "difference"}
	for start, end := 0, 1; start < len(rows); start, end = end, end+1 {
		for end < len(rows) && rows[end].Operation != throughput.Gemm {
			end++
		}
		shown := len(columns)
		if start == 0 {
			shown -= 2 // it has nothing to be compared with
		} else {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%s: %s\n", rows[start].Backend, output.Printable(rows[start].Device))
		w := output.NewWriter(out, output.Table, columns[:shown]...)
		for _, r := range rows[start:end] {
			if r.Repeats > 0 {
				w.Row(benchCells(r)[:shown]...)
			}
		}
		if err := w.Close(); err != nil {
			return err
		}
		for _, r := range rows[start:end] {
			if r.Note != "" {
				fmt.Fprintf(out, "%v %s: %s\n", r.Size, r.Operation, r.Note)
			}
		}
	}
	return nil
}

func benchCells(r throughput.Row) []any {
	cell := func(layout string, value float64) any {
		if math.IsNaN(value) {
			return nil
		}
		return output.Figure(fmt.Sprintf(layout, value))
	}
	return []any{
		r.Size, r.Operation, 1 / r.Seconds, cell("%.0f%%", 100*(r.MaxSeconds-r.MinSeconds)/r.Seconds),
		cmp.Or(cell("%.1f GFLOP/s", r.GFLOPS), cell("%.0f Mdraw/s", r.DrawsPerSecond/1e6)),
		cell("%.0f%%", 100*r.GemmShare), r.Workers * r.Batch, output.Figure(output.Bytes(r.PeakBytes)),
		cell("%.3g×", r.Speedup), cell("%.1e", r.Difference),
	}
}
