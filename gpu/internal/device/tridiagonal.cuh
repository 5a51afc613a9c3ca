// Householder reduction of a batch of small symmetric matrices. Neighbouring threads
// own neighbouring columns, so every access is coalesced and no inner loop needs a barrier.

constexpr int max_reduced_order = 1024;
constexpr int max_reduce_threads = 512;
constexpr int column_chunk = 8;

// warp_total gives every lane the sum, or the largest magnitude, of the warp's values.
INLINE double warp_total(double value, bool largest) {
  for (int gap = warp_size / 2; gap > 0; gap /= 2) value = combine(largest, value, __shfl_xor_sync(all_lanes, value, gap));
  return value;
}

// block_total is warp_total for a block. It is also a barrier.
INLINE double block_total(double value, bool largest, double* per_warp) {
  value = warp_total(value, largest);
  if (threadIdx.x % warp_size == 0) per_warp[threadIdx.x / warp_size] = value;
  __syncthreads();
  double total = 0;
  for (unsigned warp = 0; warp < blockDim.x / warp_size; warp++) total = combine(largest, total, per_warp[warp]);
  __syncthreads();
  return total;
}

// update_column replaces entry r of a column by update(r, entry), for r in
// [first, end), loading a chunk ahead of the stores.
template <class Update>
INLINE void update_column(double* column, Index stride, int first, int end, Update update) {
  for (int top = first; top < end; top += column_chunk) {
    double x[column_chunk];
#pragma unroll
    for (int i = 0; i < column_chunk; i++) x[i] = top + i < end ? column[(top + i) * stride] : 0;
#pragma unroll
    for (int i = 0; i < column_chunk; i++)
      if (top + i < end) column[(top + i) * stride] = update(top + i, x[i]);
  }
}

struct Reflection {
  double tau, head;
};

// reflect replaces u[first:end] by the vector whose reflection I − tau·u·uᵀ maps
// the old one to (head, 0, …). Scaling keeps the squares from underflowing. It
// starts and ends with a barrier.
INLINE Reflection reflect(double* u, int first, int end, double* per_warp) {
  __syncthreads();
  const double head = u[first];
  double scale = 0, tail = 0;
  for (int c = first + threadIdx.x; c < end; c += blockDim.x) scale = fmax(scale, fabs(u[c]));
  scale = block_total(scale, true, per_warp);
  if (scale == 0) scale = 1;
  for (int c = first + 1 + threadIdx.x; c < end; c += blockDim.x) tail += (u[c] / scale) * (u[c] / scale);
  tail = block_total(tail, false, per_warp);
  if (tail == 0) return {0, head};

  const double alpha = head / scale, beta = -copysign(sqrt(alpha * alpha + tail), alpha);
  for (int c = first + threadIdx.x; c < end; c += blockDim.x) u[c] = c == first ? 1 : u[c] / scale / (alpha - beta);
  __syncthreads();
  return {(beta - alpha) / beta, beta * scale};
}

// tridiagonalize reduces item blockIdx.x of a to t, for k = 0, 1, … in turn. Row k
// of a gets tau at column k, then u. Each step's update A − v·wᵀ − w·vᵀ is
// put off until the next step's product A·u, so that a step is one pass over A.
KERNEL(max_reduce_threads) tridiagonalize(VIEW(a), VIEW(t), Index order) {
  __shared__ double u[max_reduced_order], v[max_reduced_order], w[max_reduced_order], product[max_reduced_order];
  __shared__ double per_warp[max_reduce_threads / warp_size];
  UNPACK(a);
  UNPACK(t);
  const int n = order;
  const Index item = blockIdx.x;
  // The products are rounded before they are added, so that A stays exactly symmetric.
  const auto updated = [&](int r, int c, double entry) { return entry - (__dmul_rn(v[r], w[c]) + __dmul_rn(w[r], v[c])); };

  for (int c = threadIdx.x; c < n; c += blockDim.x) v[c] = w[c] = 0;
  for (int k = 0; k < n; k++) {
    const int first = k + 1;
    __syncthreads();
    for (int c = k + threadIdx.x; c < n; c += blockDim.x) u[c] = updated(k, c, a(item, k, c));
    const Reflection step = first < n ? reflect(u, first, n, per_warp) : Reflection{0, 0};
    if (threadIdx.x == 0) {
      t(item, 0, k) = u[k];
      t(item, 1, k) = step.head;
      a(item, k, k) = step.tau;
    }
    double form = 0;
    for (int c = first + threadIdx.x; c < n; c += blockDim.x) {
      double sum = 0;
      update_column(&a(item, 0, c), a.row_stride, first, n, [&](int r, double entry) {
        entry = updated(r, c, entry);
        sum += entry * u[r];
        return entry;
      });
      product[c] = step.tau * sum;
      form += product[c] * u[c];
      a(item, k, c) = u[c];
    }
    form = block_total(form, false, per_warp);
    for (int c = first + threadIdx.x; c < n; c += blockDim.x) {
      v[c] = u[c];
      w[c] = product[c] - step.tau / 2 * form * u[c];
    }
  }
}

constexpr int basis_warps = 4;

// multiply_reflectors sets basis to the transpose of H₀·H₁·…, the product of
// tridiagonalize's reflections. A warp keeps one row in shared memory throughout, and
// a lane touches only its own entries of it.
KERNEL(basis_warps * warp_size) multiply_reflectors(VIEW(basis), VIEW(reflectors), Index items, Index order) {
  __shared__ double rows[basis_warps][max_reduced_order];
  UNPACK(basis);
  UNPACK(reflectors);
  const int n = order, lane = threadIdx.x;
  double* x = rows[threadIdx.y];
  for_each<1>(items, order, warp_size, [&](Index item, Index row, Index) {
    for (int c = lane; c < n; c += warp_size) x[c] = c == row;
    for (int k = row - 1; k >= 0; k--) {  // later reflections leave this row alone
      const double* u = &reflectors(item, k, 0);
      const int first = k + 1 + ((lane - k - 1) & (warp_size - 1));
      double along = 0;
      for (int c = first; c < n; c += warp_size) along += u[c] * x[c];
      along = u[k] * warp_total(along, false);
      for (int c = first; c < n; c += warp_size) x[c] -= along * u[c];
    }
    for (int c = lane; c < n; c += warp_size) basis(item, row, c) = x[c];
  });
}
