package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/randfeat/randfeat/bench/study"
	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver"
)

// sweepHelp ends the long help of a command with swept flags.
const sweepHelp = `A sweep is a list a,b,c, a range lo:hi:count, or log:lo:hi:count. Swept flags
form a grid, and each point of it is a cell.`

// addModelFlags adds the flags that study and theory share, with the defaults of
// [study.DefaultSpec]. allowInf admits "inf" for --psi1, --psi2 and --lambda. After parsing,
// the result's Normalized method fills in the default sizes and checks the pairs.
func addModelFlags(cmd *cobra.Command, allowInf bool) *study.Spec {
	spec := study.DefaultSpec()
	orInf := ""
	if allowInf {
		orInf = ", or inf"
	}
	addSizesFlag(cmd, &spec.D, "d", "input dimension")
	addSizesFlag(cmd, &spec.Samples, "n", "number of samples, in place of --psi2")
	addSweepFlag(cmd, &spec.Psi2, nil, allowInf, "psi2", "samples per dimension, n/d"+orInf+" (default 3)")
	addSizesFlag(cmd, &spec.Features, "features", "width N, in place of --psi1")
	addSweepFlag(cmd, &spec.Psi1, nil, allowInf, "psi1", "features per dimension, N/d"+orInf+" (default a dozen widths across N = n)")
	addSweepFlag(cmd, &spec.Lambda, &spec.BestLambda, allowInf, "lambda", "ridge penalty"+orInf+", or opt for the best in the limit")
	cmd.Flags().Var(&parsedFlag{"list", listText(spec.Activations), func(text string) (err error) {
		if strings.EqualFold(text, "all") {
			text = listText(kernels.Activations())
		}
		spec.Activations, err = parseList(text, kernels.ParseActivation)
		return err
	}}, "activation", "any of "+listText(kernels.Activations())+", or all")
	addSweepFlag(cmd, &spec.Noise, nil, false, "noise", "variance of the noise")
	addNumberFlag(cmd, &spec.Signal, 0, solver.MaxMagnitude, "signal", "variance of the truth's linear part")
	addNumberFlag(cmd, &spec.Nonlinear, 0, solver.MaxMagnitude, "nonlinear", "variance of the truth's quadratic part")
	addNumberFlag(cmd, &spec.Intercept, -solver.MaxMagnitude, solver.MaxMagnitude, "intercept", "the truth's intercept")
	cmd.Flags().Var(&parsedFlag{"name", string(spec.Design), func(text string) error {
		spec.Design = solver.Design(strings.ToLower(text))
		if spec.Design != solver.Sphere && spec.Design != solver.Gaussian {
			return usageErrorf("choose %s or %s", solver.Sphere, solver.Gaussian)
		}
		return nil
	}}, "design", "distribution of inputs and weights: sphere or gaussian")
	return &spec
}
