// Plan and LAUNCH: they record, and launch nothing. The includer supplies CUtensorMap and
// KEVO_KERNEL_HANDLE(kernel), a number by which it will know the kernel again.
#pragma once

#include "plan_record.h"

namespace kevo {

/// Takes any integer type, which braces would refuse as narrowing.
struct Integer {
  long long value;

  __host__ __device__ constexpr Integer() : value(0) {}
  template <class T>
  __host__ __device__ constexpr Integer(T number) : value(static_cast<long long>(number)) {}
};

struct Extent {
  long long x, y, z;

  __host__ __device__ constexpr Extent() : x(1), y(1), z(1) {}
  __host__ __device__ constexpr Extent(dim3 size) : x(size.x), y(size.y), z(size.z) {}
  template <class T>
  __host__ __device__ constexpr Extent(T first, Integer second = 1, Integer third = 1)
      : x(static_cast<long long>(first)), y(second.value), z(third.value) {}
};

struct LaunchOptions {
  Extent grid;
  Extent block;
  Integer shared;
  Extent cluster;
  bool cooperative = false;
  bool dependent = false;
};

/// Names no type of 16 bits, since their headers may be absent.
template <class T>
__host__ __device__ constexpr TensorMapRecord::Kind map_kind_of() {
  if constexpr (__is_class(T)) {
    constexpr bool is_bfloat = requires(T value) { __bfloat162float(value); };
    return is_bfloat ? TensorMapRecord::brain_floating : TensorMapRecord::floating;
  } else if constexpr (static_cast<double>(static_cast<T>(0.5)) != 0) {
    return TensorMapRecord::floating;
  } else {
    return static_cast<double>(static_cast<T>(-1)) < 0 ? TensorMapRecord::signed_integer
                                                       : TensorMapRecord::unsigned_integer;
  }
}

struct TensorMapOptions {
  Integer size[TensorMapRecord::max_rank];
  Integer stride[TensorMapRecord::max_rank - 1];
  Integer box[TensorMapRecord::max_rank];
  Integer swizzle;
};

template <auto Kernel, class Signature = decltype(+Kernel)>
struct Launch;

class Plan {
 public:
  __host__ __device__ Plan(PlanRecord& record, Address workspace, int multiprocessors)
      : record_(record), workspace_(workspace), multiprocessors_(multiprocessors) {
    record.workspace_bytes = 0;
    record.overflowed = record.step_count = record.argument_count = 0;
    record.tensor_map_count = record.data_bytes = 0;
  }

  __host__ __device__ int multiprocessors() const { return multiprocessors_; }

  template <class T>
  __host__ __device__ T* workspace(Integer count) {
    const long long offset = (record_.workspace_bytes + 255) / 256 * 256;
    record_.workspace_bytes = offset + count.value * static_cast<long long>(sizeof(T));
    return reinterpret_cast<T*>(workspace_ + offset);
  }

  __host__ __device__ void zero(void* memory, Integer bytes) {
    add({.zero_at = reinterpret_cast<Address>(memory), .zero_bytes = bytes.value});
  }

  template <class T>
  __host__ __device__ CUtensorMap tensor_map(const T* tensor, const TensorMapOptions& options) {
    TensorMapRecord map{.address = reinterpret_cast<Address>(tensor),
                        .element_bytes = sizeof(T),
                        .kind = map_kind_of<T>()};
    long long dense_stride = sizeof(T);
    for (int axis = 0; axis < map.max_rank && options.size[axis].value != 0; ++axis) {
      if (axis > 0) {
        const long long given = options.stride[axis - 1].value;
        dense_stride = map.stride_bytes[axis - 1] = given != 0 ? given : dense_stride;
      }
      map.size[axis] = options.size[axis].value;
      map.box[axis] = options.box[axis].value;
      map.rank = axis + 1;
      dense_stride *= map.size[axis];
    }
    map.swizzle_bytes = options.swizzle.value;

    CUtensorMap pending{};
    if (!has_room(record_.tensor_map_count < PlanRecord::max_tensor_maps)) return pending;
    pending.opaque[0] = TensorMapRecord::placeholder;
    pending.opaque[1] = record_.tensor_map_count;
    record_.tensor_maps[record_.tensor_map_count++] = map;
    return pending;
  }

 private:
  template <auto, class>
  friend struct Launch;

  __host__ __device__ bool has_room(bool fits) {
    if (!fits) record_.overflowed = 1;
    return fits;
  }

  __host__ __device__ void add(const StepRecord& step) {
    if (has_room(record_.step_count < PlanRecord::max_steps)) {
      record_.steps[record_.step_count++] = step;
    }
  }

  __host__ __device__ void add_launch(Address kernel, const LaunchOptions& options, int arguments) {
    const auto& [grid, block, shared, cluster, cooperative, dependent] = options;
    add({.kernel = kernel,
         .launch = {{grid.x, grid.y, grid.z},
                    {block.x, block.y, block.z},
                    {cluster.x, cluster.y, cluster.z},
                    shared.value,
                    cooperative,
                    dependent},
         .first_argument = record_.argument_count,
         .argument_count = arguments});
  }

  __host__ __device__ void add_argument(const void* value, int bytes) {
    const int offset = (record_.data_bytes + 15) / 16 * 16;
    if (!has_room(record_.argument_count < PlanRecord::max_arguments &&
                  offset + bytes <= PlanRecord::max_data_bytes)) {
      return;
    }
    memcpy(record_.data + offset, value, bytes);
    record_.arguments[record_.argument_count++] = {offset, bytes};
    record_.data_bytes = offset + bytes;
  }

  PlanRecord& record_;
  Address workspace_;
  int multiprocessors_;
};

/// The arguments convert to the kernel's own parameter types, as in an ordinary launch.
template <auto Kernel, class... Parameters>
struct Launch<Kernel, void (*)(Parameters...)> {
  __host__ __device__ static void record(Plan& plan, const LaunchOptions& options,
                                         const Parameters&... arguments) {
    plan.add_launch(KEVO_KERNEL_HANDLE(Kernel), options, sizeof...(Parameters));
    (plan.add_argument(&arguments, sizeof(Parameters)), ...);
  }
};

}  // namespace kevo

using kevo::Plan;

#define LAUNCH(plan, kernel, ...) kevo::Launch<kernel>::record(plan, __VA_ARGS__)
