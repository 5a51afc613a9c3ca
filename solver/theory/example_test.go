package theory_test

import (
	"fmt"
	"log"
	"math"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver/theory"
)

// With no penalty the risk is infinite where the width equals the sample size,
// while the posterior predictive variance shows no peak.
func Example() {
	model := theory.Model{Activation: kernels.ReLU, Psi2: 3, Signal: 1, Noise: 0.2}
	for _, model.Psi1 = range []float64{1, 3, 9, math.Inf(1)} {
		limits, err := model.Limits()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("N/d %v: risk %.4f, ppv %.4f\n", model.Psi1, limits.Risk, limits.PPV)
	}
	// Output:
	// N/d 1: risk 0.7719, ppv 0.6479
	// N/d 3: risk +Inf, ppv 0.3449
	// N/d 9: risk 0.2647, ppv 0.3449
	// N/d +Inf: risk 0.0922, ppv 0.3449
}

// Below the critical signal-to-noise ratio, the best penalty makes a wide model's
// posterior exactly as wide as its error.
func ExampleModel_BestLambda() {
	model := theory.Model{Activation: kernels.ReLU, Psi1: math.Inf(1), Psi2: 3, Signal: 1, Noise: 5}
	var err error
	if model.Lambda, err = model.BestLambda(); err != nil {
		log.Fatal(err)
	}
	point, err := model.Point()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("critical SNR %.3f, best λ %.4f, ratio %.4f\n", point.CriticalSNR, model.Lambda, point.Ratio)
	// Output: critical SNR 2.752, best λ 0.3864, ratio 1.0000
}
