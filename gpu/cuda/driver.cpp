#include "gpu/cuda/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "gpu/sandbox/fault.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

std::string explain_fault(CUresult result) {
  switch (result) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      return "an illegal memory access: it read or wrote outside its tensors, workspace or shared "
             "memory, or wrote to a read-only input";
    case CUDA_ERROR_MISALIGNED_ADDRESS:
      return "a misaligned access: a vector load or store needs an address that is a multiple of "
             "its size";
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
      return "an illegal instruction, as from a bad tensor map, matrix descriptor or mbarrier";
    default:
      return describe(result);
  }
}

/// Errors that come from the hardware or the driver, whatever kernel runs.
bool is_machine_trouble(CUresult result) {
  return result == CUDA_ERROR_ECC_UNCORRECTABLE || result == CUDA_ERROR_NVLINK_UNCORRECTABLE ||
         result == CUDA_ERROR_DEVICE_UNAVAILABLE || result == CUDA_ERROR_SYSTEM_NOT_READY ||
         result == CUDA_ERROR_MPS_RPC_FAILURE || result == CUDA_ERROR_MPS_CLIENT_TERMINATED ||
         result == CUDA_ERROR_DEINITIALIZED || result == CUDA_ERROR_UNKNOWN;
}

void require_usable_driver() {
  const CUresult started = cuInit(0);
  if (started != CUDA_SUCCESS) {
    throw Error(fmt::format(
        "no CUDA GPU can be used here: {}. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or choose a "
        "problem for the CPU, such as cpu_matmul",
        describe(started)));
  }
  int version = 0;
  check(cuDriverGetVersion(&version), "read the driver's version");
  const int needed = std::max(12040, CUDA_VERSION / 1000 * 1000);
  if (version < needed) {
    throw Error(
        fmt::format("the driver supports CUDA {}.{} and kevo needs {}.{}; update the driver",
                    version / 1000, version % 1000 / 10, needed / 1000, needed % 1000 / 10));
  }
}

}  // namespace

std::string describe(CUresult result) {
  const char* name = "an unknown error";
  const char* text = name;
  cuGetErrorName(result, &name);
  cuGetErrorString(result, &text);
  return name && text ? fmt::format("{} ({})", text, name) : fmt::format("error {}", int{result});
}

void check(CUresult result, std::string_view doing) {
  if (result != CUDA_SUCCESS) throw Error(fmt::format("cannot {}: {}", doing, describe(result)));
}

Context::Context() {
  require_usable_driver();
  check(cuDeviceGet(&device_, 0), "open the GPU");
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < 8) {
    throw Error("this GPU is too old: kevo needs compute capability 8.0 (Ampere) or later");
  }
  // The primary context, because a baseline's runtime API uses that one.
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, device_), "create a CUDA context");
  check(cuCtxSetCurrent(context), "enter the CUDA context");
  check(cuStreamCreate(&stream_, CU_STREAM_DEFAULT), "create a stream");
}

int Context::attribute(CUdevice_attribute which) const {
  int value = 0;
  check(cuDeviceGetAttribute(&value, which, device_), "query the GPU");
  return value;
}

void Context::synchronise() const {
  check(cuStreamSynchronize(stream_), "finish the judge's work on the GPU");
}

void Context::await_kernel(double seconds) {
  constexpr double spin_ms = 5;
  constexpr double max_pause_ms = 50;  // in a longer one this process was suspended
  double waited_ms = 0;
  auto last_look = Clock::now();
  CUresult result = cuStreamQuery(stream_);
  for (; result == CUDA_ERROR_NOT_READY; result = cuStreamQuery(stream_)) {
    waited_ms += std::min(ms_since(last_look), max_pause_ms);
    last_look = Clock::now();
    if (waited_ms > 1e3 * seconds) {
      lost_ = true;
      throw Fault(Verdict::timeout,
                  fmt::format("it did not finish in {:g} s: an endless loop, or a barrier that "
                              "some thread never reaches",
                              seconds));
    }
    if (waited_ms > spin_ms) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  if (result == CUDA_SUCCESS) return;
  lost_ = true;
  if (is_machine_trouble(result)) check(result, "use the GPU");
  throw Fault(Verdict::crash, explain_fault(result));
}

Module::Module(const Context& context, const std::string& image) : context_(context) {
  check(cuModuleLoadData(&handle_, image.data()), "load the compiled code");
}

Module::~Module() {
  if (!context_.is_lost()) cuModuleUnload(handle_);
}

CUfunction Module::function(const std::string& name) const {
  CUfunction found = nullptr;
  check(cuModuleGetFunction(&found, handle_, name.c_str()), "find the kernel " + name);
  check(cuFuncLoad(found), "load the kernel " + name);
  return found;
}

CUdeviceptr Module::address_of(const std::string& variable) const {
  CUdeviceptr address = 0;
  check(cuModuleGetGlobal(&address, nullptr, handle_, variable.c_str()), "find " + variable);
  return address;
}

}  // namespace kevo::gpu
