// The part of PyTorch's stable C interface that the operator needs. It is declared here and looked
// up at run time, so the operator builds without PyTorch and outlasts an upgrade of it.
#pragma once

#include <dlfcn.h>
#include <stdint.h>

#include <exception>

namespace {

/// An argument or a result: a tensor's handle, an integer, a double's bits, or for an optional one
/// a pointer from `new`. An operator owns its arguments.
using Slot = uint64_t;

/// Python sees a RuntimeError, and works out the cause.
struct Failure : std::exception {
  explicit Failure(const char* text) : text(text) {}
  const char* what() const noexcept override { return text; }
  const char* text;
};

/// Each function returns 0 if it succeeds.
struct Torch {
  int32_t (*get_dim)(void*, int64_t*);
  int32_t (*get_sizes)(void*, int64_t**);
  int32_t (*get_strides)(void*, int64_t**);
  int32_t (*get_dtype)(void*, int32_t*);
  int32_t (*get_device_type)(void*, int32_t*);
  int32_t (*get_device_index)(void*, int32_t*);
  int32_t (*get_data_ptr)(void*, void**);
  int32_t (*empty_strided)(int64_t, const int64_t*, const int64_t*, int32_t, int32_t, int32_t,
                           void**);
  int32_t (*delete_tensor_object)(void*);
  int32_t (*library_init_impl)(const char*, const char*, const char*, uint32_t, void**);
  int32_t (*library_impl)(void*, const char*, void (*)(Slot*, uint64_t, uint64_t));
  int32_t (*get_current_cuda_stream)(int32_t, void**);
  int32_t (*create_cuda_guard)(int32_t, void**);
  int32_t (*delete_cuda_guard)(void*);
} torch;

template <class Function>
void look_up(void* pytorch, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(pytorch, name));
  if (function == nullptr) throw Failure(name);
}

/// The value of a function such as aoti_torch_dtype_float32.
int32_t constant(void* pytorch, const char* name) {
  int32_t (*function)();
  look_up(pytorch, name, function);
  return function();
}

/// Throws the name of a function that is missing.
void load_torch(void* pytorch, bool cuda) {
#define KEVO_LOOK_UP(name) look_up(pytorch, "aoti_torch_" #name, torch.name)
  KEVO_LOOK_UP(get_dim);
  KEVO_LOOK_UP(get_sizes);
  KEVO_LOOK_UP(get_strides);
  KEVO_LOOK_UP(get_dtype);
  KEVO_LOOK_UP(get_device_type);
  KEVO_LOOK_UP(get_device_index);
  KEVO_LOOK_UP(get_data_ptr);
  KEVO_LOOK_UP(empty_strided);
  KEVO_LOOK_UP(delete_tensor_object);
  KEVO_LOOK_UP(library_init_impl);
  KEVO_LOOK_UP(library_impl);
  if (!cuda) return;
  KEVO_LOOK_UP(get_current_cuda_stream);
  KEVO_LOOK_UP(create_cuda_guard);
  KEVO_LOOK_UP(delete_cuda_guard);
#undef KEVO_LOOK_UP
}

/// Owns a handle, or none.
class Tensor {
 public:
  Tensor() = default;
  Tensor(const Tensor&) = delete;
  ~Tensor() {
    if (handle_ != nullptr) torch.delete_tensor_object(handle_);
  }

  void take(Slot slot) { handle_ = reinterpret_cast<void*>(slot); }

  Slot release() {
    const auto slot = reinterpret_cast<Slot>(handle_);
    handle_ = nullptr;
    return slot;
  }

  void allocate(int64_t rank, const int64_t* shape, const int64_t* strides, int32_t dtype,
                int32_t device_type, int32_t device) {
    if (torch.empty_strided(rank, shape, strides, dtype, device_type, device, &handle_) != 0) {
      throw Failure("could not allocate its memory");
    }
  }

  bool exists() const { return handle_ != nullptr; }

  /// As in `tensor.ask(torch.get_dim)`.
  template <class Answer>
  Answer ask(int32_t (*question)(void*, Answer*)) const {
    Answer answer;
    if (question(handle_, &answer) != 0) throw Failure("was given a tensor that it cannot read");
    return answer;
  }

  /// -1 if it has no such axis.
  int64_t extent(int axis) const {
    return axis < ask(torch.get_dim) ? ask(torch.get_sizes)[axis] : -1;
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace
