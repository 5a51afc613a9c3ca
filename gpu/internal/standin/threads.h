// CUDA's threads, on the host.
#pragma once

#include <functional>

namespace standin {

struct Dim3 {
  unsigned x, y, z;
};

extern Dim3 threadIdx, blockIdx, blockDim, gridDim;

// run_grid calls thread for each thread of a launch, in an order that reverses from
// one launch to the next. If the kernel has barriers, the threads of a block are
// fibers, and new_block is called before each block. It reports false if some
// threads wait at a barrier that the others never reach.
bool run_grid(Dim3 grid, Dim3 block, bool barriers, const std::function<void()>& thread, void (*new_block)());

void sync_block();
void sync_warp();

// shuffle returns the value that another lane of this warp passes.
double shuffle(double value, unsigned lane);

}  // namespace standin
