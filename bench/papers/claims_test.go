package papers

import (
	"context"
	"testing"

	"github.com/randfeat/randfeat/bench/study"
)

// small runs real studies on the CPU, at a size that suits a test.
func small(d, replicates int) Settings {
	return Settings{D: []int{d}, Replicates: replicates, Seed: 1, Run: func(ctx context.Context, spec study.Spec) (*study.Results, error) {
		return study.Run(ctx, spec, study.Options{Backend: "cpu"})
	}}
}

func TestClaimsAboutTheLimits(t *testing.T) {
	checkVerdicts(t, reproduce(t, "baek-2", Settings{}), map[string]Verdict{"Below the critical": Holds, "Above it": Holds, "agree": Holds})
	// SNR 2 is below ReLU's critical SNR, so the best penalty is not the smallest.
	checkVerdicts(t, reproduce(t, "shen-1", Settings{}), map[string]Verdict{"rises and then falls": Holds, "shortest": Holds, "smaller λ": Partly})
	checkVerdicts(t, reproduce(t, "shen-3", Settings{}), map[string]Verdict{"relu gives": Holds, "V = 1": Holds, "worse": Holds})
}

func TestSimulatedRiskPeaksAndPPVDoesNot(t *testing.T) {
	checkVerdicts(t, reproduce(t, "baek-1", small(30, 12)), map[string]Verdict{"risk has a peak": Holds, "no such peak": Holds})
}

func TestSimulatedIntervalsPeakAndThePivotIsStandardNormal(t *testing.T) {
	checkVerdicts(t, reproduce(t, "shen-2", small(60, 300)), map[string]Verdict{"has a peak": Holds, "standard normal": Holds, "cover": Holds})
}

func TestSimulatedFluctuationsAreSlowerThanConjectured(t *testing.T) {
	s := small(0, 200)
	s.D = []int{10, 20, 40}
	checkVerdicts(t, reproduce(t, Fluctuations, s), map[string]Verdict{"order 1/d": Fails})
}
