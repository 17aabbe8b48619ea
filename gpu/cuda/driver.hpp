// Owners for the driver API's handles.
#pragma once

#include <cuda.h>

#include <array>
#include <string>
#include <string_view>

namespace kevo::gpu {

/// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)"
std::string describe(CUresult result);

/// Throws Error unless `result` is success.
void check(CUresult result, std::string_view doing);

/// The first visible GPU, with one stream on which all of this process's work runs in order.
class Context {
 public:
  /// Throws Error, with the fix, if there is no GPU that kevo can use.
  Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  CUdevice device() const { return device_; }
  CUstream stream() const { return stream_; }
  int attribute(CUdevice_attribute which) const;
  int multiprocessors() const { return attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }
  void synchronise() const;

  /// Waits for the stream, which holds a kernel's work. If that fails or outlasts the limit, the
  /// context is lost and this throws Fault.
  void await_kernel(double seconds);

  /// After a fault nothing more can be done with the device, not even freeing.
  bool is_lost() const { return lost_; }

 private:
  CUdevice device_ = 0;
  CUstream stream_ = nullptr;
  bool lost_ = false;
};

class Module {
 public:
  Module(const Context& context, const std::string& image);
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  /// Loaded now: lazy loading inside a timed launch would wait for the blocked stream.
  CUfunction function(const std::string& name) const;
  CUdeviceptr address_of(const std::string& variable) const;

 private:
  const Context& context_;
  CUmodule handle_ = nullptr;
};

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;
  unsigned shared_bytes = 0;
};

template <class... Arguments>
void launch(const Context& context, CUfunction kernel, Grid grid, Arguments... arguments) {
  std::array<void*, sizeof...(Arguments)> pointers{static_cast<void*>(&arguments)...};
  check(cuLaunchKernel(kernel, grid.blocks, 1, 1, grid.threads, 1, 1, grid.shared_bytes,
                       context.stream(), pointers.data(), nullptr),
        "launch one of the judge's kernels");
}

}  // namespace kevo::gpu
