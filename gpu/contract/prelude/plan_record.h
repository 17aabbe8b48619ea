// What a plan records. Plain data, laid out alike on the device, in the judge and in an export.
#pragma once

namespace kevo {

using Address = unsigned long long;

struct LaunchRecord {
  long long grid[3];
  long long block[3];
  long long cluster[3];
  long long shared_bytes;
  long long cooperative;
  long long dependent;
};

/// A launch, or the zeroing of memory when `kernel` is 0.
struct StepRecord {
  Address kernel;
  LaunchRecord launch;
  int first_argument;
  int argument_count;
  Address zero_at;
  long long zero_bytes;
};

struct ArgumentRecord {
  int offset;
  int bytes;
};

struct TensorMapRecord {
  static constexpr int max_rank = 5;
  /// Stands at the start of a CUtensorMap until it is encoded; the map's index follows it.
  static constexpr Address placeholder = 0x70616d5f6f76656bULL;

  /// A copy moves bits, but a reduction adds numbers of this kind.
  enum Kind : long long { unsigned_integer, signed_integer, floating, brain_floating };

  Address address;
  long long element_bytes;
  Kind kind;
  long long rank;
  long long size[max_rank];
  long long stride_bytes[max_rank - 1];
  long long box[max_rank];
  long long swizzle_bytes;
};

struct PlanRecord {
  static constexpr int max_steps = 64;
  static constexpr int max_arguments = 512;
  static constexpr int max_tensor_maps = 32;
  static constexpr int max_data_bytes = 16384;

  long long workspace_bytes;
  int overflowed;
  int step_count;
  int argument_count;
  int tensor_map_count;
  int data_bytes;
  StepRecord steps[max_steps];
  ArgumentRecord arguments[max_arguments];
  TensorMapRecord tensor_maps[max_tensor_maps];
  alignas(16) unsigned char data[max_data_bytes];  ///< The arguments' values.
};

}  // namespace kevo
