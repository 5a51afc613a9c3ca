package theory

import (
	"errors"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/randfeat/randfeat/kernels"
	"github.com/randfeat/randfeat/solver"
)

func TestGridVisitsEachModelInOrder(t *testing.T) {
	g := Grid{
		Psi1: []float64{1, inf}, Psi2: []float64{2, 3, 4}, Activations: []kernels.Activation{kernels.Tanh, kernels.Abs},
		Lambda: []float64{0.5}, BestLambda: true, Noise: []float64{1, 9}, Signal: 2, Nonlinear: 0.1, Intercept: 0.3,
	}
	var want []Point
	m := Model{Lambda: 0.5, Signal: 2, Nonlinear: 0.1, Intercept: 0.3}
	for _, m.Psi1 = range g.Psi1 {
		for _, m.Psi2 = range g.Psi2 {
			for _, m.Activation = range g.Activations {
				for _, evaluate := range []func(*testing.T, Model) Point{mustPoint, atBestLambda} {
					for _, m.Noise = range g.Noise {
						want = append(want, evaluate(t, m))
					}
				}
			}
		}
	}
	if got, err := g.Points(); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestBadGridsNameTheirField(t *testing.T) {
	for field, spoil := range map[string]func(*Grid){
		"lambda": func(g *Grid) { g.Lambda = nil },
		"noise":  func(g *Grid) { g.Noise = []float64{1, -1} },
		"psi2":   func(g *Grid) { g.Psi1, g.Psi2 = make([]float64, 1000), make([]float64, 1001) },
	} {
		one := []float64{1}
		g := Grid{Psi1: one, Psi2: one, Activations: kernels.Activations()[:1], Lambda: one, Noise: one}
		spoil(&g)
		var named *solver.FieldError
		if _, err := g.Points(); !errors.As(err, &named) || named.Field != field {
			t.Errorf("bad %s: got %v", field, err)
		}
	}
}

func BenchmarkGridOf100000(b *testing.B) {
	g := Grid{
		Psi1: floats.LogSpan(make([]float64, 125), 1e-3, 1e8), Psi2: floats.LogSpan(make([]float64, 100), 1e-3, 1e8),
		Activations: kernels.Activations(), Noise: []float64{0.2}, Signal: 1,
	}
	fixed, best := g, g
	fixed.Lambda, best.BestLambda = []float64{0.001}, true
	for name, g := range map[string]Grid{"fixed": fixed, "best": best} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := g.Points(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
