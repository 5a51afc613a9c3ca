package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/randfeat/randfeat/cmd/randfeat/internal/output"
	"github.com/randfeat/randfeat/solver/tabular"
)

// fitReport is what fit prints.
type fitReport struct {
	*tabular.Result
	contrasts []tabular.Coefficient
	dropped   int
}

var methodTitles = map[tabular.Method]string{
	tabular.Default:         "default (an extension of the papers; check it with randfeat calibrate)",
	tabular.KnownCovariance: "covariance (the papers' intervals, for inputs of known covariance)",
	tabular.Raw:             "raw (the papers' model, with no centring, scaling or intercept)",
}

var slopeTitles = map[tabular.SlopeKind]string{
	tabular.AverageSlopes: "Average slopes",
	tabular.OLSSlopes:     "OLS slopes",
	tabular.PaperSlopes:   "Debiased slopes",
}

func (r fitReport) write(w io.Writer, format output.Format) error {
	switch format {
	case output.JSON:
		return output.WriteJSON(w, r.document())
	case output.CSV:
		rows := output.NewWriter(w, format, "name", "estimate", "std_error", "lower", "upper", "p_value", "holm_p_value", "bias_share",
			"ols_estimate", "ols_std_error", "ols_lower", "ols_upper", "ols_p_value")
		for _, c := range slices.Concat(r.Coefficients, r.contrasts) {
			rows.Row(c.Name, c.Estimate, c.StdError, c.Lower, c.Upper, c.PValue, c.HolmPValue, c.BiasShare,
				c.OLS.Estimate, c.OLS.StdError, c.OLS.Lower, c.OLS.Upper, c.OLS.PValue)
		}
		return rows.Close()
	}
	return r.writeSummary(w)
}

func (r fitReport) writeSummary(w io.Writer) error {
	out, about := bufio.NewWriter(w), r.Model.Describe()
	chosen, ols := "given", ""
	if r.Path != nil {
		chosen = "chosen by held-out error"
	}
	if !math.IsNaN(r.OLSHeldOutRMSE) {
		ols = fmt.Sprintf(" (OLS %.4g)", r.OLSHeldOutRMSE)
	}
	fmt.Fprintf(out, "Target         %s\n", output.Printable(about.Target))
	fmt.Fprintf(out, "Method         %s\n", methodTitles[about.Method])
	fmt.Fprintf(out, "Data           n = %d rows (%d distinct), d = %d\n", about.Rows, r.DistinctRows, r.Inputs)
	fmt.Fprintf(out, "Features       %d %s\n", about.Features, about.Activation)
	fmt.Fprintf(out, "Lambda         %.3g (%s)\n", about.Lambda, chosen)
	fmt.Fprintf(out, "Residual SD    %.4g on %.1f degrees of freedom\n", math.Sqrt(r.Variance), r.DOF)
	fmt.Fprintf(out, "Held-out RMSE  %.4g%s\n", r.HeldOutRMSE, ols)
	if r.Slopes == tabular.NoSlopes {
		fmt.Fprintln(out, "\nNo slopes: with this many inputs they need --covariance.")
		return out.Flush()
	}
	fmt.Fprintf(out, "\n%s, per unit of each input, with %s intervals:\n", slopeTitles[r.Slopes], percent(about.Level))
	err := writeSlopes(out, r.Coefficients)
	if err == nil && len(r.contrasts) > 0 {
		fmt.Fprintln(out, "\nContrasts:")
		err = writeSlopes(out, r.contrasts)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

func writeSlopes(w io.Writer, coefficients []tabular.Coefficient) error {
	rows := output.NewWriter(w, output.Table, "name", "estimate", "std_error", "lower", "upper", "p_value", "holm_p", "ols", "ols_std_error")
	for _, c := range coefficients {
		rows.Row(c.Name, c.Estimate, c.StdError, c.Lower, c.Upper, pValueFigure(c.PValue), pValueFigure(c.HolmPValue), c.OLS.Estimate, c.OLS.StdError)
	}
	return rows.Close()
}

func pValueFigure(p float64) any {
	switch {
	case math.IsNaN(p):
		return nil
	case p < 1e-16:
		return output.Figure("<1e-16")
	}
	return output.Figure(fmt.Sprintf("%.2g", p))
}

type fitDocument struct {
	Target         string             `json:"target"`
	Method         tabular.Method     `json:"method"`
	Slopes         tabular.SlopeKind  `json:"slopes"`
	Rows           int                `json:"rows"`
	DistinctRows   int                `json:"distinct_rows"`
	DroppedRows    int                `json:"dropped_rows"`
	Inputs         int                `json:"inputs"`
	Features       int                `json:"features"`
	Activation     string             `json:"activation"`
	Seed           uint64             `json:"seed"`
	Level          float64            `json:"level"`
	Lambda         float64            `json:"lambda"`
	TrainError     output.Number      `json:"train_error"`
	Variance       output.Number      `json:"residual_variance"`
	DOF            output.Number      `json:"residual_dof"`
	HeldOutRMSE    output.Number      `json:"held_out_rmse"`
	OLSHeldOutRMSE output.Number      `json:"ols_held_out_rmse"`
	ErrorEstimate  output.Number      `json:"error_estimate"`
	Warnings       []string           `json:"warnings"`
	Coefficients   []slopeDocument    `json:"coefficients"`
	Contrasts      []slopeDocument    `json:"contrasts"`
	Path           []fitPointDocument `json:"lambda_path"`
}

type slopeDocument struct {
	Name        string        `json:"name"`
	Estimate    output.Number `json:"estimate"`
	StdError    output.Number `json:"std_error"`
	Lower       output.Number `json:"lower"`
	Upper       output.Number `json:"upper"`
	PValue      output.Number `json:"p_value"`
	HolmPValue  output.Number `json:"holm_p_value"`
	BiasShare   output.Number `json:"bias_share"`
	OLSEstimate output.Number `json:"ols_estimate"`
	OLSStdError output.Number `json:"ols_std_error"`
	OLSLower    output.Number `json:"ols_lower"`
	OLSUpper    output.Number `json:"ols_upper"`
	OLSPValue   output.Number `json:"ols_p_value"`
}

type fitPointDocument struct {
	Lambda      float64 `json:"lambda"`
	HeldOutRMSE float64 `json:"held_out_rmse"`
	DOF         float64 `json:"residual_dof"`
}

func (r fitReport) document() fitDocument {
	type n = output.Number
	about := r.Model.Describe()
	path := make([]fitPointDocument, len(r.Path))
	for i, point := range r.Path {
		path[i] = fitPointDocument(point)
	}
	return fitDocument{
		Target: about.Target, Method: about.Method, Slopes: r.Slopes,
		Rows: about.Rows, DistinctRows: r.DistinctRows, DroppedRows: r.dropped, Inputs: r.Inputs,
		Features: about.Features, Activation: about.Activation.String(), Seed: about.Seed, Level: about.Level,
		Lambda: about.Lambda, TrainError: n(r.TrainError), Variance: n(r.Variance), DOF: n(r.DOF),
		HeldOutRMSE: n(r.HeldOutRMSE), OLSHeldOutRMSE: n(r.OLSHeldOutRMSE), ErrorEstimate: n(r.ErrorEstimate),
		Warnings: warningTexts(r.Warnings), Coefficients: slopeDocuments(r.Coefficients), Contrasts: slopeDocuments(r.contrasts), Path: path,
	}
}

func slopeDocuments(coefficients []tabular.Coefficient) []slopeDocument {
	type n = output.Number
	documents := make([]slopeDocument, len(coefficients))
	for i, c := range coefficients {
		documents[i] = slopeDocument{
			c.Name, n(c.Estimate), n(c.StdError), n(c.Lower), n(c.Upper), n(c.PValue), n(c.HolmPValue), n(c.BiasShare),
			n(c.OLS.Estimate), n(c.OLS.StdError), n(c.OLS.Lower), n(c.OLS.Upper), n(c.OLS.PValue),
		}
	}
	return documents
}
