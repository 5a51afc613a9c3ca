// Kernels that touch each entry once. A thread loads a chunk of entries before it
// stores any, which keeps enough loads in flight to fill the memory bus.

constexpr int chunk = 4;

KERNEL(256) map(VIEW(dst), VIEW(a), VIEW(b), Index items, Index rows, Index cols,
                Index kind, Index activation, double alpha, double beta) {
  UNPACK(dst);
  UNPACK(a);
  UNPACK(b);
  for_each<chunk>(items, rows, cols, [&](Index item, Index row, Index first) {
    double x[chunk], factor[chunk], old[chunk];
#pragma unroll
    for (int i = 0; i < chunk; i++) {
      const Index col = first + i * blockDim.x;
      x[i] = col < cols && a.present() ? a(item, row, col) : 1;
      factor[i] = col < cols && b.present() ? b(item, row, col) : 1;
      old[i] = col < cols && beta != 0 ? dst(item, row, col) : 0;
    }
#pragma unroll
    for (int i = 0; i < chunk; i++) {
      const Index col = first + i * blockDim.x;
      if (col >= cols) break;
      const double value = a.present() ? apply(kind, activation, x[i]) : 1;
      dst(item, row, col) = alpha * value * factor[i] + beta * old[i];
    }
  });
}

// load_clipped reads a chunk of a row, clipped to [−1, 1], with zeros from column
// `end` on. NaN stays NaN.
INLINE void load_clipped(double (&x)[chunk], const double* row, Index first, Index end) {
#pragma unroll
  for (int i = 0; i < chunk; i++) {
    const Index col = first + i * blockDim.x;
    const double value = col < end ? row[col] : 0;
    x[i] = value < -1 ? -1 : value > 1 ? 1 : value;
  }
}

// arc_even is √(1−x²) + x·asin x − 1, without its cancellation near 0.
INLINE double arc_even(double x) { return x * (asin(x) - x / (1 + sqrt((1 - x) * (1 + x)))); }

KERNEL(256) arc_cosine(VIEW(dst), VIEW(left), VIEW(right), Index items, Index rows, Index cols,
                       Index shape, double linear, double even) {
  UNPACK(dst);
  UNPACK(left);
  UNPACK(right);
  for_each<chunk>(items, rows, cols, [&](Index item, Index row, Index first) {
    double* entries = &dst(item, row, 0);
    const Index end = shape == lower ? row + 1 : cols;
    const double scale = left(item, 0, row);
    double x[chunk];
    load_clipped(x, entries, first, end);
#pragma unroll
    for (int i = 0; i < chunk; i++) {
      const Index col = first + i * blockDim.x;
      if (col < end) entries[col] = scale * right(item, 0, col) * (linear * x[i] + even * arc_even(x[i]));
      else if (col < cols) entries[col] = 0;
    }
  });
}

KERNEL(256) series(VIEW(dst), VIEW(left), VIEW(right), VIEW(recurrence), Index items, Index rows, Index cols,
                   Index shape, Index terms) {
  UNPACK(dst);
  UNPACK(left);
  UNPACK(right);
  UNPACK(recurrence);
  for_each<chunk>(items, rows, cols, [&](Index item, Index row, Index first) {
    double* entries = &dst(item, row, 0);
    const Index end = shape == lower ? row + 1 : cols;
    double x[chunk], sum[chunk] = {}, previous[chunk] = {}, q[chunk] = {1, 1, 1, 1};
    load_clipped(x, entries, first, end);
    for (Index m = 0; m < terms && first < end; m++) {
      const double scale = left(item, m, row);
      const double step = m > 0 && recurrence.present() ? recurrence(item, 0, m) : 0;
      const double* scales = &right(item, m, 0);
#pragma unroll
      for (int i = 0; i < chunk; i++) {
        const Index col = first + i * blockDim.x;
        if (col < end) sum[i] += scale * scales[col] * q[i];
        const double next = x[i] * q[i] - step * previous[i];
        previous[i] = q[i];
        q[i] = next;
      }
    }
#pragma unroll
    for (int i = 0; i < chunk; i++) {
      const Index col = first + i * blockDim.x;
      if (col < cols) entries[col] = sum[i];
    }
  });
}
