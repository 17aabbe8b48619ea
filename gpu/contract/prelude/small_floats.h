// 16- and 8-bit floats in portable C++, rounding to nearest even as the CUDA types do.
#pragma once

#ifdef __CUDACC__
#define KEVO_PORTABLE __host__ __device__
#else
#define KEVO_PORTABLE
#endif

namespace kevo {

template <class To, class From>
KEVO_PORTABLE inline To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class Storage, int MantissaBits, unsigned LargestFinite>
struct SmallFloat {
  Storage bits;

  SmallFloat() = default;
  KEVO_PORTABLE SmallFloat(double value) {
    const auto wide = same_bits<unsigned long long>(value);
    bits = static_cast<Storage>((wide >> 63 != 0 ? sign_bit : 0U) | magnitude_code(wide));
  }

  KEVO_PORTABLE operator float() const {
    const unsigned code = bits & (sign_bit - 1);
    const unsigned sign = (bits & sign_bit) != 0 ? 0x80000000U : 0U;
    if (code > LargestFinite) {
      const bool infinite = has_infinity && code == LargestFinite + 1;
      return same_bits<float>(sign | (infinite ? 0x7F800000U : 0x7FC00000U));
    }
    // Scaling by the difference of the biases is exact for subnormals too.
    const auto rebias = same_bits<float>(static_cast<unsigned>(254 - bias) << 23);
    return same_bits<float>(sign | code << (23 - MantissaBits)) * rebias;
  }

 private:
  static constexpr int width = 8 * sizeof(Storage);
  static constexpr unsigned sign_bit = 1U << (width - 1);
  static constexpr int bias = (1 << (width - 2 - MantissaBits)) - 1;
  static constexpr bool has_infinity = LargestFinite + 2 != sign_bit;
  static constexpr unsigned overflow_code = width == 8 ? LargestFinite : LargestFinite + 1;

  KEVO_PORTABLE static unsigned magnitude_code(unsigned long long wide) {
    const unsigned long long fraction = wide & ((1ULL << 52) - 1);
    const int exponent = static_cast<int>(wide >> 52 & 0x7FF) - 1023 + bias;
    if (exponent == 1024 + bias && fraction != 0) return sign_bit - 1;
    const int dropped = 52 - MantissaBits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return 0;
    const unsigned long long significand = fraction | 1ULL << 52;
    const unsigned long long half = (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1);
    const auto rounded = static_cast<unsigned>((significand + half) >> dropped);
    const unsigned code = (static_cast<unsigned>(exponent < 1 ? 0 : exponent - 1) << MantissaBits);
    return code + rounded > LargestFinite ? overflow_code : code + rounded;
  }
};

using f16 = SmallFloat<unsigned short, 10, 0x7BFF>;
using bf16 = SmallFloat<unsigned short, 7, 0x7F7F>;
using e4m3 = SmallFloat<unsigned char, 3, 0x7E>;
using e5m2 = SmallFloat<unsigned char, 2, 0x7B>;

}  // namespace kevo
