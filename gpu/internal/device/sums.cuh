// Sums along rows, which are also the products of a matrix and a vector.

constexpr int sum_threads = 256;

// Walk steps through one row of an operand. An absent operand reads as 1.
struct Walk {
  const double* at;
  Index step;

  INLINE Walk(const View& v, Index item, Index row, Index col, int lanes)
      : at(v.present() ? &v(item, row, col) : nullptr), step(v.col_stride * lanes) {}
  INLINE double operator[](Index i) const { return at ? at[i * step] : 1; }
};

INLINE double combine(bool largest, double total, double term) {
  return largest ? fmax(total, fabs(term)) : total + term;
}

// sum_terms combines f(a)·b·c over the first `count` steps.
INLINE double sum_terms(Walk a, Walk b, Walk c, Index count, int kind, int activation, bool largest) {
  double total = 0;
  for (Index first = 0; first < count; first += chunk) {
    double x[chunk], y[chunk], z[chunk];
#pragma unroll
    for (int i = 0; i < chunk; i++) {
      const bool inside = first + i < count;
      x[i] = inside ? a[first + i] : 0;
      y[i] = inside ? b[first + i] : 0;
      z[i] = inside ? c[first + i] : 0;
    }
#pragma unroll
    for (int i = 0; i < chunk; i++)
      if (first + i < count) total = combine(largest, total, apply(kind, activation, x[i]) * y[i] * z[i]);
  }
  return total;
}

// row_sums is kernels.RowSums, over the part of each row that `shape` allows.
//
// A block takes several rows, of any items, and gives each 2^lane_bits threads.
// Neighbouring threads take neighbouring columns, or neighbouring rows if
// `across`, whichever are adjacent in memory. blockIdx.y picks a segment of `span`
// columns, and the column of dst that receives its sum.
KERNEL(sum_threads) row_sums(VIEW(dst), VIEW(a), VIEW(b), VIEW(c), Index items, Index rows, Index cols,
                             Index shape, Index kind, Index activation, double alpha, double beta, Index largest,
                             Index across, Index lane_bits, Index span) {
  __shared__ double partial[2 * sum_threads];
  UNPACK(dst);
  UNPACK(a);
  UNPACK(b);
  UNPACK(c);
  const int thread = threadIdx.x, lanes = 1 << lane_bits, slots = sum_threads >> lane_bits;
  const int lane = across ? thread / slots : thread % lanes;
  const int slot = across ? thread % slots : thread / lanes;
  double* shares = partial + slot * (lanes + 1);  // padded, to spread over the banks

  for (Index top = Index(blockIdx.x) * slots; top < items * rows; top += Index(gridDim.x) * slots) {
    const Index item = (top + slot) / rows, row = top + slot - item * rows;
    if (item < items) {
      const Index begin = max(blockIdx.y * span, shape == upper ? row : 0) + lane;
      const Index end = min((blockIdx.y + 1) * span, shape == lower ? row + 1 : cols);
      shares[lane] = sum_terms(Walk(a, item, row, begin, lanes), Walk(b, item, row, begin, lanes),
                               Walk(c, item, row, begin, lanes), (end - begin + lanes - 1) >> lane_bits,
                               kind, activation, largest);
    }
    __syncthreads();
    if (item < items && lane == 0) {
      double total = 0;
      for (int i = 0; i < lanes; i++) total = combine(largest, total, shares[i]);
      double& out = dst(item, row, blockIdx.y);
      out = combine(largest, beta != 0 ? beta * out : 0, alpha * total);
    }
    if (top + Index(gridDim.x) * slots < items * rows) __syncthreads();
  }
}
