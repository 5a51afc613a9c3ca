package study_test

import (
	"context"
	"fmt"
	"log"

	"github.com/randfeat/randfeat/bench/study"
	"github.com/randfeat/randfeat/solver"
)

func ExampleRun() {
	spec := study.DefaultSpec()
	spec.D = []int{30}
	spec.Psi1 = []float64{1, 3, 9}
	spec.Metrics = []solver.Metric{solver.Risk, solver.PPV}

	results, err := study.Run(context.Background(), spec, study.Options{Backend: "cpu"})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range results.Summary() {
		if s.Metric == solver.Risk {
			fmt.Printf("N = %3d: risk %.3f ± %.3f, limit %.3f\n", s.Cell.Features, s.Mean, s.MCSE, s.Theory)
		}
	}

	array := results.Tensor()
	for i, axis := range results.Axes() {
		fmt.Println("axis", axis.Name, "has length", array.Shape()[i])
	}
	// Output:
	// N =  30: risk 0.809 ± 0.032, limit 0.765
	// N =  90: risk 1.112 ± 0.054, limit 1.168
	// N = 270: risk 0.253 ± 0.008, limit 0.251
	// axis psi1 has length 3
	// axis replicate has length 20
	// axis metric has length 3
}
