#include "threads.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>

namespace standin {

Dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace {

constexpr unsigned max_threads = 1024, warp_size = 32;
constexpr size_t stack_bytes = (64 << 10) + 320;  // uneven, so that the stacks' tops do not share cache sets

enum State { ready, at_block_barrier, at_warp_barrier, finished };

// A fiber is started once by makecontext. After that it switches by _longjmp, which,
// unlike swapcontext, makes no system call.
struct Fiber {
  jmp_buf resume;
  bool started;
} fibers[max_threads];

State states[max_threads];
Dim3 places[max_threads];
double offered[max_threads];
jmp_buf scheduler;
unsigned running;
const std::function<void()>* kernel;
bool backwards;

void suspend(State state) {
  states[running] = state;
  if (!_setjmp(fibers[running].resume)) _longjmp(scheduler, 1);
}

void fiber_main() {
  for (;;) {
    (*kernel)();
    suspend(finished);
  }
}

void start_fiber() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = malloc(stack_bytes);
  context.uc_stack.ss_size = stack_bytes;
  makecontext(&context, fiber_main, 0);
  fibers[running].started = true;
  setcontext(&context);
}

void resume(unsigned thread) {
  running = thread;
  threadIdx = places[thread];
  if (_setjmp(scheduler)) return;
  if (fibers[running].started) _longjmp(fibers[running].resume, 1);
  start_fiber();
}

unsigned ordered(unsigned i, unsigned count) { return backwards ? count - 1 - i : i; }

bool all_are(State state, unsigned first, unsigned count) {
  return std::all_of(states + first, states + first + count, [&](State s) { return s == state; });
}

// run_block lets each warp run as far as it can before the next one starts, which
// is the schedule most likely to expose a missing barrier.
bool run_block(unsigned threads) {
  const unsigned warps = (threads + warp_size - 1) / warp_size;
  do {
    for (unsigned w = 0; w < warps; w++) {
      const unsigned first = ordered(w, warps) * warp_size, lanes = std::min(warp_size, threads - first);
      do {
        for (unsigned lane = 0; lane < lanes; lane++) resume(first + ordered(lane, lanes));
      } while (lanes == warp_size && all_are(at_warp_barrier, first, lanes));
    }
  } while (all_are(at_block_barrier, 0, threads));
  if (all_are(finished, 0, threads)) return true;
  for (unsigned t = 0; t < threads; t++) fibers[t].started = false;
  return false;
}

Dim3 place(unsigned long i, Dim3 size) { return {unsigned(i % size.x), unsigned(i / size.x % size.y), unsigned(i / size.x / size.y)}; }

}  // namespace

bool run_grid(Dim3 grid, Dim3 block, bool barriers, const std::function<void()>& thread, void (*new_block)()) {
  gridDim = grid;
  blockDim = block;
  kernel = &thread;
  backwards = !backwards;
  const unsigned threads = block.x * block.y * block.z;
  const unsigned long blocks = 1ul * grid.x * grid.y * grid.z;
  for (unsigned t = 0; t < threads; t++) places[t] = place(t, block);
  for (unsigned long b = 0; b < blocks; b++) {
    blockIdx = place(backwards ? blocks - 1 - b : b, grid);
    if (barriers) {
      new_block();
      if (!run_block(threads)) return false;
      continue;
    }
    for (unsigned t = 0; t < threads; t++) {
      threadIdx = places[ordered(t, threads)];
      thread();
    }
  }
  return true;
}

void sync_block() { suspend(at_block_barrier); }

void sync_warp() { suspend(at_warp_barrier); }

double shuffle(double value, unsigned lane) {
  offered[running] = value;
  sync_warp();
  value = offered[running / warp_size * warp_size + lane % warp_size];
  sync_warp();
  return value;
}

}  // namespace standin
