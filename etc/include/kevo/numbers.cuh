// Conversions between floats and narrow types. A pair is two narrow values in one register, the
// first in the low bits.
#pragma once

#include "basics.cuh"

// Only declared, so that a kernel compiles the headers of just the types that it uses.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace kevo {
namespace detail {

/// A tensor core operand's name in PTX, and the type in which its products are summed.
template <class T>
struct Operand;
#define KEVO_OPERAND(T, text, Total)     \
  template <>                            \
  struct Operand<T> {                    \
    using Sum = Total;                   \
    static constexpr char name[] = text; \
  }
KEVO_OPERAND(float, "tf32", float);
KEVO_OPERAND(__half, "f16", float);
KEVO_OPERAND(__nv_bfloat16, "bf16", float);
KEVO_OPERAND(__nv_fp8_e4m3, "e4m3", float);
KEVO_OPERAND(__nv_fp8_e5m2, "e5m2", float);
KEVO_OPERAND(int8_t, "s8", int);
KEVO_OPERAND(uint8_t, "u8", int);
#undef KEVO_OPERAND

template <class T>
constexpr bool is_byte = same<T, int8_t> || same<T, uint8_t>;

/// The type that moves this many bytes in one access.
template <int Bytes>
KEVO_DEVICE auto word() {
  static_assert(Bytes == 2 || Bytes == 4 || Bytes == 8 || Bytes == 16,
                "a vector has 2, 4, 8 or 16 bytes");
  if constexpr (Bytes == 2) return uint16_t{};
  if constexpr (Bytes == 4) return uint32_t{};
  if constexpr (Bytes == 8) return uint2{};
  if constexpr (Bytes == 16) return uint4{};
}
template <int Bytes>
using Word = decltype(word<Bytes>());

}  // namespace detail

/// 2^x, to 2 ulp. Subnormal results become zero.
KEVO_DEVICE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// Tensor cores truncate a float to tf32. Rounding it first halves the error and removes the bias.
KEVO_DEVICE float round_tf32(float x) {
  uint32_t bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(x));
  return __uint_as_float(bits);
}

/// Rounds to nearest, into a pair. The 8-bit types saturate, and fp8 needs sm_89.
template <class T>
KEVO_DEVICE uint32_t pack(float first, float second) {
  static_assert(sizeof(T) <= 2, "only 8-bit and 16-bit types are packed");
  using Name = detail::Operand<T>;
  if constexpr (sizeof(T) == 2) {
    uint32_t pair;
    asm("cvt.rn.%3x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(first), "f"(second), "C"(Name::name));
    return pair;
  } else if constexpr (detail::is_byte<T>) {
    uint32_t pair;
    asm("cvt.pack.sat.%3.s32.b32 %0, %2, %1, 0;"
        : "=r"(pair)
        : "r"(__float2int_rn(first)), "r"(__float2int_rn(second)), "C"(Name::name));
    return pair;
  } else {
    uint16_t pair;
    asm("cvt.rn.satfinite.%3x2.f32 %0, %2, %1;"
        : "=h"(pair)
        : "f"(first), "f"(second), "C"(Name::name));
    return pair;
  }
}

/// The values of a pair, exactly. A pair of 8-bit values is the low half of `pair`.
template <class T>
KEVO_DEVICE float2 unpack(uint32_t pair) {
  static_assert(sizeof(T) <= 2, "only 8-bit and 16-bit types are packed");
  if constexpr (detail::same<T, __nv_bfloat16>) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000U)};
  } else if constexpr (detail::is_byte<T>) {
    // A byte in the mantissa of 2^23 is a float already, which saves the slow conversion.
    constexpr bool is_signed = detail::same<T, int8_t>;
    constexpr float bias = 0x1p23F + (is_signed ? 128 : 0);
    if constexpr (is_signed) pair ^= 0x8080;
    return {__uint_as_float(__byte_perm(pair, 0x4b000000, 0x7440)) - bias,
            __uint_as_float(__byte_perm(pair, 0x4b000000, 0x7441)) - bias};
  } else {
    if constexpr (sizeof(T) == 1) {
      asm("cvt.rn.f16x2.%2x2 %0, %1;"
          : "=r"(pair)
          : "h"(static_cast<uint16_t>(pair)), "C"(detail::Operand<T>::name));
    }
    float2 values;
    asm("{ .reg .b16 x, y; mov.b32 {x, y}, %2; cvt.f32.f16 %0, x; cvt.f32.f16 %1, y; }"
        : "=f"(values.x), "=f"(values.y)
        : "r"(pair));
    return values;
  }
}

/// a * b + c on pairs of a 16-bit type.
template <class T>
KEVO_DEVICE uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c = 0) {
  static_assert(sizeof(T) == 2);
  asm("fma.rn.%3x2 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b), "C"(detail::Operand<T>::name));
  return c;
}

/// Eight unsigned 4-bit values less `zero` (0 to 15), exactly, as pairs of a 16-bit type. Pair i
/// has values i and i + 4, counted from the low bits of `word`.
template <class T>
KEVO_DEVICE void unpack_int4(uint32_t (&pairs)[4], uint32_t word, int zero) {
  constexpr bool half = detail::same<T, __half>;
  constexpr uint32_t base = half ? 0x64006400 : 0x43004300;  // where the last bit is worth 1
  constexpr uint32_t one = half ? 0x3c003c00 : 0x3f803f80;
  const uint32_t offset = (base | 0x80008000) + zero * 0x10001;
#pragma unroll
  for (int i = 0; i < 4; ++i)
    pairs[i] = fma_pairs<T>((word >> 4 * i & 0xf000f) | base, one, offset);
}

/// Reads `Count` elements as floats, in one aligned access of up to 16 bytes.
template <class T, int Count>
KEVO_DEVICE void load_vector(float (&values)[Count], const T* from) {
  const auto word = *reinterpret_cast<const detail::Word<Count * sizeof(T)>*>(from);
  if constexpr (detail::same<T, float>) {
    memcpy(values, &word, sizeof word);
  } else {
    detail::Word<2 * sizeof(T)> pairs[Count / 2];
    memcpy(pairs, &word, sizeof word);
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) {
      const float2 pair = unpack<T>(pairs[i]);
      values[2 * i] = pair.x;
      values[2 * i + 1] = pair.y;
    }
  }
}

/// Converts `Count` floats or ints, and writes them in one aligned access of up to 16 bytes.
template <class T, class Value, int Count>
KEVO_DEVICE void store_vector(T* to, const Value (&values)[Count]) {
  detail::Word<Count * sizeof(T)> word;
  if constexpr (sizeof(T) >= 4) {
    T converted[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) converted[i] = static_cast<T>(values[i]);
    memcpy(&word, converted, sizeof word);
  } else {
    detail::Word<2 * sizeof(T)> pairs[Count / 2];
#pragma unroll
    for (int i = 0; i < Count / 2; ++i) pairs[i] = pack<T>(values[2 * i], values[2 * i + 1]);
    memcpy(&word, pairs, sizeof word);
  }
  *reinterpret_cast<decltype(word)*>(to) = word;
}

}  // namespace kevo
