package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"github.com/spf13/cobra"

	"github.com/randfeat/randfeat/bench/figure"
	"github.com/randfeat/randfeat/cmd/randfeat/internal/output"
	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/tabular"
)

type fitCommand struct {
	*tableFlags
	contrasts  []string
	save, plot string
	format     *output.Format
	backend    *backendFlags
}

func newFitCommand() *cobra.Command {
	f := &fitCommand{}
	cmd := &cobra.Command{
		Use:   "fit DATA --target COLUMN",
		Short: "Fit a table, with an interval for each input's effect",
		Long: `Fit random features regression to a table, and give an interval for each input's
average slope, with ordinary least squares (OLS) beside it.

DATA is delimited text or a .npy file, or - for standard input. The default method
extends the papers and is supported by simulation only: "randfeat calibrate" measures
its coverage on your table. --covariance and --raw give the papers' own intervals.`,
		Example: `  randfeat fit docs/example/yield.csv --target yield --save yield.model --plot yield.svg
  randfeat fit docs/example/yield.csv --target yield --contrast nitrogen=1,phosphate=-1`,
		Args: operands("DATA"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	f.tableFlags = addTableFlags(cmd)
	cmd.Flags().StringArrayVar(&f.contrasts, "contrast", nil, "also estimate a combination of slopes, given as `name=weight,...` or a weight for each input; may be repeated")
	cmd.Flags().StringVar(&f.save, "save", "", "write the `MODEL` file that predict reads")
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw the intervals and the lambda curve in `FILE` (.svg, .pdf or .png)")
	f.format, f.backend = addFormatFlag(cmd), addBackendFlags(cmd)
	return cmd
}

func (f *fitCommand) run(cmd *cobra.Command, path string) error {
	if err := f.checkOutputs(path); err != nil {
		return err
	}
	data, o, err := f.load(cmd, path)
	if err != nil {
		return err
	}
	directions := make([][]float64, len(f.contrasts))
	for i, text := range f.contrasts {
		if directions[i], err = parseContrast(text, data.Names); err != nil {
			return usageErrorf("--contrast %q: %w", text, err)
		}
	}
	report := fitReport{dropped: data.Dropped}
	err = withBackend(cmd, f.backend, func(b kernels.Backend, progress func(float64)) (err error) {
		o.Progress = progress
		report.Result, err = tabular.Fit(cmd.Context(), b, tabularData(data), o)
		return err
	})
	if err != nil {
		return err
	}
	// A fit may have taken minutes, so one output that fails does not stop the others.
	var errs []error
	for i, u := range directions {
		if contrast, err := report.Contrast(f.contrasts[i], u); err != nil {
			errs = append(errs, err)
		} else {
			report.contrasts = append(report.contrasts, contrast)
		}
	}
	if f.save != "" {
		errs = append(errs, saveModel(f.save, report.Model))
	}
	if f.plot != "" {
		errs = append(errs, report.figure().Save(f.plot))
	}
	errs = append(errs, report.write(cmd.OutOrStdout(), *f.format))
	printWarnings(cmd, report.Warnings)
	return errors.Join(errs...)
}

// checkOutputs finds, before the fit, what would stop its files being written.
func (f *fitCommand) checkOutputs(dataPath string) error {
	if f.plot != "" {
		if err := figure.CheckPath(f.plot); err != nil {
			return usageErrorf("--plot: %w", err)
		}
	}
	if f.save == "" {
		return nil
	}
	if folder, err := os.Stat(filepath.Dir(f.save)); err != nil || !folder.IsDir() {
		return usageErrorf("--save: there is no folder %s", filepath.Dir(f.save))
	}
	if filepath.Clean(f.save) == filepath.Clean(f.plot) {
		return usageErrorf("--save: %s is also the --plot file", f.save)
	}
	existing, err := os.Stat(f.save)
	if err != nil {
		return nil
	}
	if !existing.Mode().IsRegular() {
		return usageErrorf("--save: %s is not a regular file", f.save)
	}
	for _, path := range []string{dataPath, f.covariance, f.weights, f.bias} {
		if input, err := os.Stat(path); err == nil && os.SameFile(input, existing) {
			return usageErrorf("--save: would overwrite the input %s", path)
		}
	}
	return nil
}

// saveModel replaces path in one step, so that it never holds part of a model.
func saveModel(path string, model *tabular.Model) error {
	var file bytes.Buffer
	_, err := model.WriteTo(&file)
	if err == nil {
		err = maybe.WriteFile(path, file.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("--save: %w", err)
	}
	return nil
}

// parseContrast reads name=weight pairs, or else one weight for each input.
func parseContrast(text string, names []string) ([]float64, error) {
	terms, err := csv.NewReader(strings.NewReader(text)).Read()
	named := strings.Contains(text, "=")
	if err != nil || !named && len(terms) != len(names) {
		return nil, fmt.Errorf("give name=weight pairs, as in %s=1,%s=-1, or a weight for each of the %d inputs", names[0], names[len(names)-1], len(names))
	}
	u := make([]float64, len(names))
	for j, term := range terms {
		if named {
			cut := strings.LastIndex(term, "=")
			if cut < 0 {
				return nil, fmt.Errorf("%q has no weight", term)
			}
			if j, err = findInput(strings.TrimSpace(term[:cut]), names); err != nil {
				return nil, err
			}
			term = term[cut+1:]
		}
		weight, err := strconv.ParseFloat(strings.TrimSpace(term), 64)
		if err != nil || !(max(weight, -weight) <= tabular.MaxMagnitude) {
			return nil, fmt.Errorf("the weight %q is not a finite number", term)
		}
		u[j] += weight
	}
	if !slices.ContainsFunc(u, func(weight float64) bool { return weight != 0 }) {
		return nil, errors.New("every weight is 0")
	}
	return u, nil
}

// findInput allows another letter case where that leaves one choice.
func findInput(name string, names []string) (int, error) {
	if j := slices.Index(names, name); j >= 0 {
		return j, nil
	}
	alike := func(other string) bool { return strings.EqualFold(other, name) }
	if j := slices.IndexFunc(names, alike); j >= 0 && !slices.ContainsFunc(names[j+1:], alike) {
		return j, nil
	}
	return 0, fmt.Errorf("no input is named %q; a level of a text column is named column[level]", name)
}
