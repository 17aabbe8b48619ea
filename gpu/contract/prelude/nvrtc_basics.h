// What NVRTC lacks and kernels use anyway. The standard headers' names lead here.
#pragma once

using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long long;  // as the toolkit's own headers have it under NVRTC
using uint64_t = unsigned long long;
using intptr_t = int64_t;
using uintptr_t = uint64_t;
using uint = unsigned;
using ushort = unsigned short;

#define INFINITY __builtin_bit_cast(float, 0x7f800000U)
#define HUGE_VALF INFINITY
#define HUGE_VAL static_cast<double>(INFINITY)
#define NAN __builtin_bit_cast(float, 0x7fc00000U)
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MAX 1.79769313486231570815e+308
#define DBL_MIN 2.22507385850720138309e-308
#define DBL_EPSILON 2.22044604925031308085e-16
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX 9223372036854775807LL
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615ULL

namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::intptr_t, ::ptrdiff_t, ::size_t;
using ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t, ::uintptr_t;

using ::abs, ::ceil, ::copysign, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::rint, ::round;
using ::cos, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::log, ::log1p, ::log2, ::pow, ::sin, ::sqrt;
using ::frexp, ::isfinite, ::isinf, ::isnan, ::ldexp, ::memcpy, ::nearbyint, ::tanh, ::trunc;

template <class T>
__host__ __device__ constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
__host__ __device__ constexpr T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
__host__ __device__ constexpr T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
}  // namespace std

struct alignas(64) CUtensorMap_st {
  uint64_t opaque[16];
};
using CUtensorMap = CUtensorMap_st;

namespace kevo {
/// Its address stands for the kernel in a record, and its symbol spells the kernel's name.
template <auto Kernel>
__device__ char tag;
}  // namespace kevo

#define KEVO_KERNEL_HANDLE(kernel) reinterpret_cast<kevo::Address>(&kevo::tag<kernel>)
