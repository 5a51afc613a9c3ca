// The parts of the blocked Cholesky factorisation and triangular inverse that are
// not matrix products. A panel is as wide as a warp.

constexpr int panel = warp_size;

// Tile is padded, so that its rows and its columns both spread over the banks.
using Tile = double[panel][panel + 1];

// load_triangle fills every step-th row of tile from a lower triangle of the given
// order, and continues it with the identity. Nothing above the diagonal is read.
INLINE void load_triangle(Tile& tile, const double* corner, Index stride, Index order, int first, int step) {
  const int lane = threadIdx.x % warp_size;
#pragma unroll 8
  for (int r = first; r < panel; r += step) tile[r][lane] = r < order && lane <= r ? corner[r * stride + lane] : r == lane;
}

// substitute replaces x by factor⁻¹·x, given the reciprocals of factor's diagonal.
INLINE void substitute(double (&x)[panel], const Tile& factor, const double* reciprocal) {
#pragma unroll
  for (int k = 0; k < panel; k++) {
    x[k] *= reciprocal[k];
#pragma unroll
    for (int j = k + 1; j < panel; j++) x[j] -= x[k] * factor[j][k];
  }
}

// factor_tile replaces tile by its Cholesky factor. One warp runs it, with a row
// in each lane. A pivot that is not positive leaves 0 or NaN on the diagonal.
INLINE void factor_tile(Tile& tile, double* reciprocal) {
  const int lane = threadIdx.x % warp_size;
  double x[panel];
#pragma unroll
  for (int k = 0; k < panel; k++) x[k] = tile[lane][k];
#pragma unroll
  for (int k = 0; k < panel; k++) {
    const double root = sqrt(__shfl_sync(all_lanes, x[k], k)), inverse = 1 / root;
    x[k] = lane == k ? root : x[k] * inverse;
    tile[lane][k] = x[k];
    if (lane == k) reciprocal[k] = inverse;
    __syncwarp();
#pragma unroll
    for (int j = k + 1; j < panel; j++) x[j] -= x[k] * tile[j][k];
  }
}

constexpr int panel_warps = 4;

// cholesky_panel factors the square at the top of a panel of `rows` rows, and
// solves the rows under it. A block takes an item. Rows pass through shared
// memory, so that each thread gets one while every access is coalesced.
KERNEL(panel_warps * warp_size) cholesky_panel(VIEW(a), Index rows) {
  __shared__ Tile factor, staged[panel_warps];
  __shared__ double reciprocal[panel];
  UNPACK(a);
  double* corner = &a(blockIdx.x, 0, 0);
  const int lane = threadIdx.x % warp_size, warp = threadIdx.x / warp_size;

  load_triangle(factor, corner, a.row_stride, rows, warp, panel_warps);
  __syncthreads();
  if (warp == 0) factor_tile(factor, reciprocal);
  __syncthreads();
  for (int r = warp; r < panel && r < rows; r += panel_warps)
    if (lane <= r) corner[r * a.row_stride + lane] = factor[r][lane];

  Tile& tile = staged[warp];
  for (Index top = panel * (warp + 1); top < rows; top += panel * panel_warps) {
    double* column = corner + top * a.row_stride + lane;
#pragma unroll 16
    for (int r = 0; r < panel; r++) tile[r][lane] = top + r < rows ? column[r * a.row_stride] : 0;
    __syncwarp();
    double x[panel];
#pragma unroll
    for (int k = 0; k < panel; k++) x[k] = tile[lane][k];
    substitute(x, factor, reciprocal);
#pragma unroll
    for (int k = 0; k < panel; k++) tile[lane][k] = x[k];
    __syncwarp();
    for (int r = 0; r < panel && top + r < rows; r++) column[r * a.row_stride] = tile[r][lane];
  }
}

// flag_failures sets failed where a factor's diagonal is not positive, or where
// cuSOLVER's info, if there is one, is not 0. info alone would miss a NaN pivot.
// A warp takes an item.
KERNEL(warp_size) flag_failures(VIEW(failed), VIEW(diagonal), Index order, const int* info) {
  UNPACK(failed);
  UNPACK(diagonal);
  double flag = info && *info != 0;
  for (Index i = threadIdx.x; i < order; i += warp_size)
    if (!(diagonal(blockIdx.x, 0, i) > 0)) flag = 1;
  for (int gap = warp_size / 2; gap > 0; gap /= 2) flag = fmax(flag, __shfl_xor_sync(all_lanes, flag, gap));
  if (threadIdx.x == 0) failed(blockIdx.x, 0, 0) = flag;
}

// invert_diagonal inverts the squares along l's diagonal into dst, and zeroes all
// of dst above its diagonal. A warp takes square blockIdx.y of item blockIdx.x,
// with a column of the inverse in each lane.
KERNEL(warp_size) invert_diagonal(VIEW(dst), VIEW(l), Index order) {
  __shared__ Tile factor;
  __shared__ double reciprocal[panel];
  UNPACK(dst);
  UNPACK(l);
  const int lane = threadIdx.x;
  const Index top = Index(blockIdx.y) * panel, rest = order - top;

  load_triangle(factor, &l(blockIdx.x, top, top), l.row_stride, rest, 0, 1);
  reciprocal[lane] = 1 / factor[lane][lane];
  __syncwarp();
  double x[panel];
#pragma unroll
  for (int k = 0; k < panel; k++) x[k] = k == lane;
  substitute(x, factor, reciprocal);

  double* corner = &dst(blockIdx.x, top, top);
#pragma unroll
  for (int r = 0; r < panel; r++)
    if (r < rest && lane < rest) corner[r * dst.row_stride + lane] = lane <= r ? x[r] : 0;
  for (int r = 0; r < panel; r++)
    for (Index col = panel + lane; col < rest; col += warp_size) corner[r * dst.row_stride + col] = 0;
}

constexpr int mirror_rows = 8;

// mirror copies the triangle `from` onto the other one, a tile to a block.
KERNEL(panel * mirror_rows) mirror(VIEW(a), Index items, Index order, Index from) {
  __shared__ Tile tile;
  UNPACK(a);
  const auto is_source = [&](Index row, Index col) {
    return row < order && col < order && (from == lower ? col < row : col > row);
  };
  const Index top = Index(blockIdx.y) * panel, left = Index(blockIdx.x) * panel;
  if (from == lower ? left > top : left < top) return;
  const int lane = threadIdx.x;
  for (Index item = blockIdx.z; item < items; item += gridDim.z) {
#pragma unroll
    for (int i = 0; i < panel; i += mirror_rows) {
      const int r = i + threadIdx.y;
      if (is_source(top + r, left + lane)) tile[r][lane] = a(item, top + r, left + lane);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < panel; i += mirror_rows) {
      const int c = i + threadIdx.y;
      if (is_source(top + lane, left + c)) a(item, left + c, top + lane) = tile[lane][c];
    }
    __syncthreads();
  }
}
