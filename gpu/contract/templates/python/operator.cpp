// The work of each call from PyTorch: it checks the tensors, allocates the outputs and calls the
// export. This file is the same in every export; signature.h describes the problem.
#include <string.h>

#include "signature.h"

namespace {

constexpr int tensor_count = input_count + output_count;
#ifdef KEVO_CUDA
constexpr bool cuda = true;
#else
constexpr bool cuda = false;
#endif

int32_t dtypes[tensor_count];
int32_t byte_dtype, bool_dtype;
int32_t device_type;

void require(bool covered) {
  if (!covered) throw Failure("does not cover this call");
}

void check_status(int status) {
  require(status != KEVO_NOT_COVERED);
  if (status != KEVO_OK) throw Failure("failed in a CUDA call");
}

/// The device of a call. A GPU is the current one while this lives.
class Device {
 public:
  explicit Device(const Tensor& tensor) : index_(tensor.ask(torch.get_device_index)) {
    require(tensor.ask(torch.get_device_type) == device_type);
#ifdef KEVO_CUDA
    int current = -1;
    cudaGetDevice(&current);
    const bool ready = torch.get_current_cuda_stream(index_, &stream_) == 0 &&
                       (current == index_ || torch.create_cuda_guard(index_, &guard_) == 0);
    if (!ready) check_status(KEVO_FAILED);
#endif
  }
  Device(const Device&) = delete;
  ~Device() {
    if (guard_ != nullptr) torch.delete_cuda_guard(guard_);
  }

  Pointer stream() const { return {stream_}; }

  Pointer checked(const Tensor& tensor, int32_t dtype, const Layout& layout) const {
    const int32_t given = tensor.ask(torch.get_dtype);
    require(tensor.ask(torch.get_device_type) == device_type &&
            (!cuda || tensor.ask(torch.get_device_index) == index_) &&
            (given == bool_dtype ? byte_dtype : given) == dtype &&
            tensor.ask(torch.get_dim) == layout.rank);
    const int64_t* shape = tensor.ask(torch.get_sizes);
    const int64_t* strides = tensor.ask(torch.get_strides);
    for (int axis = 0; axis < layout.rank; ++axis) {
      require(shape[axis] == layout.shape[axis] &&
              (shape[axis] == 1 || strides[axis] == layout.strides[axis]));
    }
    return {tensor.ask(torch.get_data_ptr)};
  }

  Pointer allocated(Tensor& tensor, int32_t dtype, const Layout& layout) const {
    tensor.allocate(layout.rank, layout.shape, layout.strides, dtype, device_type, index_);
    return {tensor.ask(torch.get_data_ptr)};
  }

 private:
  int32_t index_;
  void* stream_ = nullptr;
  void* guard_ = nullptr;
};

[[maybe_unused]] Layout bytes_layout(size_t bytes) {
  return {1, {static_cast<int64_t>(bytes)}, {1}};
}

#ifdef KEVO_CONSTANTS
constexpr int constant_count = sizeof(constant_inputs) / sizeof(int);
int64_t
    constant_spans[constant_count];  ///< In bytes, from the first element to the last one's end.

/// A hash of bytes from all over the constants. It shows most writes that PyTorch does not count,
/// such as NumPy's. On a GPU, reading them would stall the stream.
uint64_t fingerprint(const Pointer* constants) {
  constexpr int64_t read_whole = 4096, samples = 31;
  uint64_t hash = 0;
  for (int c = 0; c < constant_count; ++c) {
    const char* start = constants[c];
    const int64_t span = constant_spans[c];
    const int64_t step = span <= read_whole ? 8 : span / 8 / samples * 8;
    const auto add = [&](int64_t at, size_t bytes) {
      uint64_t word = 0;
      memcpy(&word, start + at, bytes);
      const auto product = static_cast<unsigned __int128>(word ^ at) * 0x9e3779b97f4a7c15;
      hash += static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
    };
    for (int64_t at = 0; at + 8 <= span; at += step) add(at, 8);
    add(span - span % 8, span % 8);
    hash = hash * 0x9e3779b97f4a7c15 + 1;
  }
  return hash;
}

/// On a CPU, the constants' fingerprint follows what the kernels prepare.
size_t prepared_tensor_bytes() {
  return prepared_bytes() + (cuda || prepared_bytes() == 0 ? 0 : sizeof(uint64_t));
}

/// `p` has the constants, and room for two more.
Pointer fill_prepared(const Device& device, Pointer* p, Tensor& prepared) {
  p[constant_count] = device.allocated(prepared, byte_dtype, bytes_layout(prepared_tensor_bytes()));
  p[constant_count + 1] = device.stream();
  check_status(call_prepare(p));
  if (prepared_tensor_bytes() > prepared_bytes()) {
    const uint64_t hash = fingerprint(p);
    memcpy(static_cast<char*>(p[constant_count].address) + prepared_bytes(), &hash, sizeof hash);
  }
  return p[constant_count];
}

void prepare(Slot* stack, uint64_t, uint64_t) {
  Tensor constants[constant_count], prepared;
  for (int c = 0; c < constant_count; ++c) constants[c].take(stack[c]);
  const Device device(constants[0]);
  Pointer p[constant_count + 2];
  for (int c = 0; c < constant_count; ++c) {
    const int input = constant_inputs[c];
    p[c] = device.checked(constants[c], dtypes[input], layout_of(input, {}));
  }
  fill_prepared(device, p, prepared);
  stack[0] = prepared.release();
}

/// What the caller gave, or else new. With `fresh_only`, the constants must not have changed since.
Pointer prepared_for(const Device& device, const Pointer* inputs, Tensor& prepared,
                     bool fresh_only) {
  Pointer p[constant_count + 2];
  for (int c = 0; c < constant_count; ++c) p[c] = inputs[constant_inputs[c]];
  if (!prepared.exists()) {
    return prepared_bytes() == 0 ? Pointer{} : fill_prepared(device, p, prepared);
  }
  const Pointer given = device.checked(prepared, byte_dtype, bytes_layout(prepared_tensor_bytes()));
  if (fresh_only && prepared_tensor_bytes() > prepared_bytes()) {
    const uint64_t hash = fingerprint(p);
    require(memcmp(static_cast<char*>(given.address) + prepared_bytes(), &hash, sizeof hash) == 0);
  }
  return given;
}
#endif

template <bool fresh_only>
void launch(Slot* stack, [[maybe_unused]] uint64_t argument_count, uint64_t) {
  Tensor tensors[tensor_count];
  for (int i = 0; i < input_count; ++i) tensors[i].take(stack[i]);
#ifdef KEVO_CONSTANTS
  Tensor prepared;
  if (const auto* given = reinterpret_cast<Slot*>(stack[argument_count - 1])) {
    prepared.take(*given);
    delete given;
  }
#endif
  const Device device(tensors[0]);
  Call a{};
  require(read_values(tensors, stack, a));

  Pointer p[tensor_count + 3] = {};
  for (int i = 0; i < tensor_count; ++i) {
    p[i] = i < input_count ? device.checked(tensors[i], dtypes[i], layout_of(i, a))
                           : device.allocated(tensors[i], dtypes[i], layout_of(i, a));
  }
#ifdef KEVO_CONSTANTS
  p[tensor_count] = prepared_for(device, p, prepared, fresh_only);
#endif
#ifdef KEVO_CUDA
  Tensor workspace;  // PyTorch reuses freed memory only for later work of the same stream
  if (const size_t bytes = workspace_bytes(a)) {
    p[tensor_count + 1] = device.allocated(workspace, byte_dtype, bytes_layout(bytes));
  }
  p[tensor_count + 2] = device.stream();
#endif
  check_status(call_kernel(a, p));
  for (int i = 0; i < output_count; ++i) stack[i] = tensors[input_count + i].release();
}

}  // namespace

#ifdef KEVO_CONSTANTS
/// Takes the constants' spans, and returns the size of the tensor that `prepare` makes.
extern "C" size_t kevo_torch_constants(const int64_t* spans) {
  memcpy(constant_spans, spans, sizeof constant_spans);
  return prepared_tensor_bytes();
}
#endif

/// Implements operators that Python has defined in torch.ops.PACKAGE. `pytorch` is from dlopen.
/// Returns null, or the function of PyTorch's that is missing or has failed.
extern "C" const char* kevo_torch_register(void* pytorch, const char* package) try {
  load_torch(pytorch, cuda);
  for (int i = 0; i < tensor_count; ++i) dtypes[i] = constant(pytorch, dtype_functions[i]);
  byte_dtype = constant(pytorch, "aoti_torch_dtype_uint8");
  bool_dtype = constant(pytorch, "aoti_torch_dtype_bool");
  device_type =
      constant(pytorch, cuda ? "aoti_torch_device_type_cuda" : "aoti_torch_device_type_cpu");
  void* library = nullptr;  // kept until the process ends
  const bool failed =
      torch.library_init_impl(package, cuda ? "CUDA" : "CPU", "operator.cpp", 0, &library) ||
#ifdef KEVO_CONSTANTS
      torch.library_impl(library, "_prepare", prepare) ||
      torch.library_impl(library, "_launch_if_fresh", launch<true>) ||
#endif
      torch.library_impl(library, "_launch", launch<false>);
  return failed ? "aoti_torch_library_impl" : nullptr;
} catch (const Failure& missing) {
  return missing.text;
}
