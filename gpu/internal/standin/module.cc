// Modules and launches. The kernels that run are the project's own source, compiled
// for the host. The PTX is only read, for each kernel's parameters and limits.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <tuple>

#include "standin.h"
#include "threads.h"

// Shared memory is one section, so that it can be poisoned between blocks.
#define __shared__ static __attribute__((section("cuda_shared")))
extern "C" char __start_cuda_shared[], __stop_cuda_shared[];

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)

namespace device {

using standin::blockDim, standin::blockIdx, standin::gridDim, standin::threadIdx;
using std::max, std::min;

inline void __syncthreads() { standin::sync_block(); }
inline void __syncwarp() { standin::sync_warp(); }
inline double __shfl_sync(unsigned, double value, int lane) { return standin::shuffle(value, lane); }
inline double __shfl_xor_sync(unsigned, double value, int mask) { return standin::shuffle(value, threadIdx.x ^ mask); }
inline void sincospi(double x, double* sine, double* cosine) { sincos(M_PI * x, sine, cosine); }

inline double __dmul_rn(double a, double b) {
  const volatile double rounded = a * b;
  return rounded;
}

#include "../device/kernels.cu"

}  // namespace device

namespace standin {
namespace {

using Thread = std::function<void()>;

// argument copies a parameter at launch. A pointer must be null or on this device.
template <class T>
T argument(void* slot) {
  static_assert(sizeof(T) == 8, "the launcher copies 8 bytes for each parameter");
  T value;
  memcpy(&value, slot, sizeof value);
  if constexpr (std::is_pointer_v<T>) return value ? resolve(value, 1) : nullptr;
  return value;
}

struct HostKernel {
  size_t parameters;
  std::function<Thread(void**)> bind;

  template <class... Args>
  HostKernel(void (*kernel)(Args...)) : parameters(sizeof...(Args)) {
    bind = [kernel](void** slots) -> Thread {
      std::tuple<Args...> values;
      std::apply([&](Args&... value) { ((value = argument<Args>(*slots++)), ...); }, values);
      return [kernel, values] { std::apply(kernel, values); };
    };
  }
};

#define ENTRY(name) {#name, device::name}
const std::map<std::string, HostKernel> host_kernels{
    ENTRY(map_straight), ENTRY(map_curved), ENTRY(row_sums_straight), ENTRY(row_sums_curved),
    ENTRY(arc_cosine), ENTRY(series), ENTRY(normal), ENTRY(mirror),
    ENTRY(cholesky_panel), ENTRY(flag_failures), ENTRY(invert_diagonal), ENTRY(tridiagonalize), ENTRY(multiply_reflectors),
    ENTRY(factor_shifted), ENTRY(solve_shifted), ENTRY(trace_shifted), ENTRY(weigh_diagonal),
};

size_t occurrences(const std::string& text, const char* word) {
  size_t count = 0;
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) count++;
  return count;
}

// number_after reads the number that follows a directive of the PTX.
double number_after(const std::string& text, const std::string& directive) {
  const size_t at = text.find(directive);
  require(at != text.npos, "the PTX lacks a directive", CUDA_ERROR_INVALID_PTX);
  return atof(text.c_str() + at + directive.size());
}

void poison_shared() { poison(__start_cuda_shared, __stop_cuda_shared - __start_cuda_shared); }

}  // namespace
}  // namespace standin

using namespace standin;

struct CUmod_st {
  CUcontext context;
  std::string ptx;
};

struct CUfunc_st {
  CUcontext context;
  const HostKernel* kernel;
  unsigned max_threads;
  bool barriers;
};

static Registry<CUmod_st> modules;
static Registry<CUfunc_st> functions;

extern "C" {

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve_driver("cuModuleLoadData", [&] {
    const std::string ptx = static_cast<const char*>(image);
    // PTX 8.x came with CUDA 12.x, and 9.x with 13.x.
    const long driver = setting("DRIVER", 12090), newest = (driver / 1000 - 4) * 10 + driver % 1000 / 10;
    require(lround(10 * number_after(ptx, ".version ")) <= newest, "", CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    require(number_after(ptx, ".target sm_") <= setting("CAPABILITY", 90), "", CUDA_ERROR_INVALID_PTX);
    *module = modules.add({current(), ptx});
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return serve_driver("cuModuleGetFunction", [&] {
    require_current(modules.get(module).context);
    const size_t begin = module->ptx.find(".entry " + std::string(name) + "(");
    require(begin != std::string::npos && host_kernels.count(name), "there is no such kernel", CUDA_ERROR_NOT_FOUND);
    const std::string entry = module->ptx.substr(begin, module->ptx.find(".entry ", begin + 1) - begin);
    const HostKernel& kernel = host_kernels.at(name);
    require(occurrences(entry.substr(0, entry.find(')')), "64 ") == kernel.parameters,
            "the PTX and the source differ in their parameters", CUDA_ERROR_INVALID_PTX);
    const bool barriers = occurrences(entry, "bar.") + occurrences(entry, "shfl.") > 0;
    *function = functions.add({module->context, &kernel, unsigned(number_after(entry, ".maxntid ")), barriers});
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
  return serve_driver("cuLaunchKernel", [&] {
    const CUfunc_st f = functions.get(function);
    require_current(f.context);
    require(std::min({grid_x, grid_y, grid_z, block_x, block_y, block_z}) > 0, "a dimension is 0");
    require(grid_x <= INT32_MAX && grid_y <= 65535 && grid_z <= 65535, "the grid is over its limits");
    require(block_x <= 1024 && block_y <= 1024 && block_z <= 64, "the block is over its limits");
    require(block_x * block_y * block_z <= f.max_threads, "the block is over the kernel's launch bounds");
    require(shared_bytes == 0 && !extra, "the stand-in lacks dynamic shared memory and packed parameters");
    checked(stream).queue.push_back([=, thread = f.kernel->bind(parameters)] {
      if (run_grid({grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, f.barriers, thread, poison_shared)) return;
      report("a kernel", {CUDA_ERROR_LAUNCH_FAILED, "its threads did not all reach a barrier"});
      f.context->fault = CUDA_ERROR_LAUNCH_FAILED;
    });
  });
}

}  // extern "C"
