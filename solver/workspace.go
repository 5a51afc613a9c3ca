package solver

import "github.com/randfeat/randfeat/kernels"

// workspace is one family's views of the backend's memory. Families run one after
// another, so all start at offset 0. A view that a family does not need is absent.
//
// Below, N is the family's largest width, g the largest order of its Gram matrices,
// k its number of noise levels, m the number of test points, t a tile's edge, and R
// the most solutions in a block. Vectors are rows.
type workspace struct {
	values int
	record record

	replicates kernels.Matrix
	// Shared by the batch.
	constants, expansion kernels.Matrix

	x, w         kernels.Matrix // n×d and N×d
	directions   kernels.Matrix // N×d, the rows of w at length 1
	norms        kernels.Matrix // 1×N, their lengths
	quadratic    kernels.Matrix // d×d, the truth's G
	quadraticRow kernels.Matrix // t×d scratch
	y            kernels.Matrix // k×n

	features kernels.Matrix // N×n, F = σ(WXᵀ)
	slopes   kernels.Matrix // N×n, σ′(WXᵀ), unless that equals σ′(F)
	// whitened, N×n, is FL⁻ᵀ. It starts one tile before features and overlaps them, so
	// each of its tiles replaces features that have just been used.
	whitened kernels.Matrix

	table, atNodes kernels.Matrix // the rows named in expansion.go × N, and nodes×N
	cross          kernels.Matrix // 1×N, V = E f(x)a
	largestRho     kernels.Matrix // 1×N
	momentTile     kernels.Matrix // t×t of the centred U
	strip          kernels.Matrix // t×n scratch

	gram, factor, root kernels.Matrix // g×g. factor ends as the inverse, and root is L⁻¹ or the basis.
	moments, rotated   kernels.Matrix // g×g, the centred U in the Gram matrix's space, and in the basis
	centre             kernels.Matrix // 1×g, U's centre in the same space
	tridiagonal        kernels.Matrix // 2×g

	solutions kernels.Matrix // R×g: α in the primal form, v = (FᵀF + κI)⁻¹y in the dual
	alpha     kernels.Matrix // R×N, in the dual form
	residuals kernels.Matrix // R×n
	// spare and spare2 are R×max(n, N) scratch, and row is one row as long as any dimension.
	spare, spare2, row kernels.Matrix

	rest, slopeSums kernels.Matrix // 1×n, 1 − diag H up to a factor; and k×N

	testX, testTruth kernels.Matrix // m×d and 1×m
	testFeatures     kernels.Matrix // N×m
	testGram         kernels.Matrix // n×m, Fᵀ times testFeatures
	testWhitened     kernels.Matrix // g×m
}

func (p *Plan) newWorkspace(f *family, batch int) workspace {
	var w workspace
	var layout kernels.Layout
	take := func(needed bool, rows, cols int) kernels.Matrix {
		if !needed {
			return kernels.Matrix{}
		}
		return layout.Matrix(batch, rows, cols)
	}
	takeOr := func(needed bool, other kernels.Matrix) kernels.Matrix {
		if !needed {
			return other
		}
		return layout.Matrix(batch, other.Rows, other.Cols)
	}
	d, n, width, order := f.d, f.samples, f.width, f.order(f.width)
	noises, points, shifts := len(f.noises), p.testPoints(f), f.mostShifts()
	tile, rows := min(p.tile, width), noises*max(1, shifts)
	integrals, wide, curved := f.wants.integrals(), width > n, p.experiment.Nonlinear > 0

	w.record = newRecord(&layout, batch, f, points)
	w.replicates = take(true, 1, 1)
	w.constants = layout.Matrix(1, 1, len(f.constants))

	w.x, w.w, w.norms, w.y = take(true, n, d), take(true, width, d), take(true, 1, width), take(true, noises, n)
	w.directions = takeOr(integrals && p.experiment.Design == Gaussian, w.w)
	w.quadratic, w.quadraticRow = take(curved, d, d), take(curved, min(p.tile, max(n, width, points)), d)

	if wide && f.wants.ppv {
		both := take(true, tile+width, n)
		w.whitened, w.features = both.RowRange(0, width), both.RowRange(tile, tile+width)
	} else {
		w.features = take(true, width, n)
	}
	// These two keep their argument's sign, so their slopes can be read from their values.
	keepsSign := f.activation == kernels.ReLU || f.activation == kernels.LeakyReLU
	w.slopes = take(f.wants.intervals && !keepsSign, width, n)

	if e := f.expansion; e != nil {
		w.expansion = layout.Matrix(1, 1, len(e.values))
		w.table, w.atNodes = take(true, e.tableRows(), width), take(e.nodes > 0, e.nodes, width)
		w.cross, w.largestRho = take(f.wants.risk, 1, width), take(e.smooth(), 1, width)
	}
	w.momentTile, w.strip = take(integrals && wide, tile, tile), take(integrals && wide || f.wants.intervals, tile, n)

	w.gram, w.root = take(true, order, order), take(true, order, order)
	w.factor = takeOr(!f.fitsOnce(), w.gram)
	w.moments, w.centre = take(f.dual.cached || f.primal.cached, order, order), take(integrals, 1, order)
	w.rotated, w.tridiagonal = take(shifts > 0 && f.wants.ppv, order, order), take(shifts > 0, 2, order)

	w.solutions, w.alpha, w.residuals = take(true, rows, order), take(width >= n, rows, width), take(true, rows, n)
	w.spare, w.spare2 = take(true, rows, max(n, width)), take(true, rows, max(n, width))
	w.row = take(true, 1, max(d, n, width, points))
	w.rest, w.slopeSums = take(f.wants.intervals, 1, n), take(f.wants.intervals, noises, width)

	tests := points > 0
	w.testX, w.testTruth, w.testFeatures = take(tests, points, d), take(tests, 1, points), take(tests, width, points)
	w.testGram, w.testWhitened = take(tests && wide, n, points), take(tests, order, points)

	w.values = layout.Values()
	return w
}

// carve views rows×cols consecutive values of the single row whole, from start on.
func carve(whole kernels.Matrix, start, rows, cols int) kernels.Matrix {
	m := whole.ColRange(start, start+rows*cols)
	m.Rows, m.Cols, m.RowStride = rows, cols, cols
	return m
}
