// Host code that turns a plan's pending tensor maps into real ones. Needs <cuda.h> and <cstring>.
#pragma once

#include "plan_record.h"

namespace kevo {

using TensorMapEncoder = decltype(&cuTensorMapEncodeTiled);

inline CUtensorMapDataType data_type_of(const TensorMapRecord& map) {
  const bool is_floating = map.kind == TensorMapRecord::floating;
  const bool is_signed = map.kind == TensorMapRecord::signed_integer;
  switch (map.element_bytes) {
    case 2:
      if (map.kind == TensorMapRecord::brain_floating) return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
      return is_floating ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
    case 4:
      if (is_floating) return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
      return is_signed ? CU_TENSOR_MAP_DATA_TYPE_INT32 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case 8:
      if (is_floating) return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
      return is_signed ? CU_TENSOR_MAP_DATA_TYPE_INT64 : CU_TENSOR_MAP_DATA_TYPE_UINT64;
    default:
      return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  }
}

inline CUresult encode_tensor_map(const TensorMapRecord& map, TensorMapEncoder encode,
                                  CUtensorMap& encoded) {
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  if (map.swizzle_bytes == 32) swizzle = CU_TENSOR_MAP_SWIZZLE_32B;
  if (map.swizzle_bytes == 64) swizzle = CU_TENSOR_MAP_SWIZZLE_64B;
  if (map.swizzle_bytes == 128) swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
  if (map.rank < 1 || map.rank > TensorMapRecord::max_rank || map.element_bytes > 8 ||
      (map.swizzle_bytes != 0 && swizzle == CU_TENSOR_MAP_SWIZZLE_NONE)) {
    return CUDA_ERROR_INVALID_VALUE;
  }

  cuuint64_t size[TensorMapRecord::max_rank] = {}, stride[TensorMapRecord::max_rank] = {};
  cuuint32_t box[TensorMapRecord::max_rank] = {}, step[TensorMapRecord::max_rank] = {};
  for (int axis = 0; axis < map.rank; ++axis) {
    size[axis] = map.size[axis];
    box[axis] = static_cast<cuuint32_t>(map.box[axis]);
    step[axis] = 1;
    if (axis > 0) stride[axis - 1] = map.stride_bytes[axis - 1];
  }
  return encode(&encoded, data_type_of(map), static_cast<cuuint32_t>(map.rank),
                reinterpret_cast<void*>(map.address), size, stride, box, step,
                CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

/// Finds each placeholder among the arguments, inside structs too, and encodes its map over it.
inline CUresult encode_tensor_maps(PlanRecord& plan, TensorMapEncoder encode) {
  constexpr int map_bytes = sizeof(CUtensorMap);
  for (int i = 0; i < plan.argument_count; ++i) {
    const ArgumentRecord argument = plan.arguments[i];
    for (int at = 0; at + map_bytes <= argument.bytes; at += 8) {
      unsigned char* place = plan.data + argument.offset + at;
      CUtensorMap map;
      std::memcpy(&map, place, map_bytes);
      const auto count = static_cast<Address>(plan.tensor_map_count);
      if (map.opaque[0] != TensorMapRecord::placeholder || map.opaque[1] >= count) continue;
      const CUresult result = encode_tensor_map(plan.tensor_maps[map.opaque[1]], encode, map);
      if (result != CUDA_SUCCESS) return result;
      std::memcpy(place, &map, map_bytes);
    }
  }
  return CUDA_SUCCESS;
}

}  // namespace kevo
