// The random stream, as kernels.NormalPair defines it.

// philox replaces a counter by its Philox4x32-10 output.
INLINE void philox(unsigned (&word)[4], unsigned key0, unsigned key1) {
#pragma unroll
  for (int round = 0; round < 10; round++) {
    const unsigned long long first = 0xD2511F53ull * word[0], second = 0xCD9E8D57ull * word[2];
    word[0] = unsigned(second >> 32) ^ word[1] ^ key0;
    word[1] = unsigned(second);
    word[2] = unsigned(first >> 32) ^ word[3] ^ key1;
    word[3] = unsigned(first);
    key0 += 0x9E3779B9u;
    key1 += 0xBB67AE85u;
  }
}

INLINE double uniform(unsigned low, unsigned high) {
  const unsigned long long bits = (unsigned long long)high << 32 | low;
  return (double(bits >> 12) + 0.5) * 0x1p-52;
}

// normal gives each thread a pair of columns.
KERNEL(256) normal(VIEW(dst), VIEW(replicates), Index items, Index rows, Index cols,
                   unsigned long long seed, Index array, Index first_row) {
  UNPACK(dst);
  UNPACK(replicates);
  for_each<1>(items, rows, (cols + 1) / 2, [&](Index item, Index row, Index pair) {
    unsigned word[4] = {unsigned(pair), unsigned(first_row + row), unsigned(array), unsigned(replicates(item, 0, 0))};
    philox(word, unsigned(seed), unsigned(seed >> 32));
    const double radius = sqrt(-2 * log(uniform(word[0], word[1])));
    double sine, cosine;
    sincospi(2 * uniform(word[2], word[3]), &sine, &cosine);
    dst(item, row, 2 * pair) = radius * cosine;
    if (2 * pair + 1 < cols) dst(item, row, 2 * pair + 1) = radius * sine;
  });
}
