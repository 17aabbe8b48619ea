#include <catch2/catch.hpp>
#include <cmath>
#include <cstring>
#include <random>

#include "gpu/judge/portable/elements.hpp"

namespace kevo::test {
namespace {

template <class Float>
double value_of(unsigned code) {
  Float number;
  number.bits = static_cast<decltype(number.bits)>(code);
  return number;
}

TEMPLATE_TEST_CASE("a small float keeps every value, and rounds each tie to even", "", f16, bf16,
                   e4m3, e5m2) {
  constexpr unsigned sign = 1U << (8 * sizeof(TestType) - 1);
  std::vector<unsigned> wrong;
  for (unsigned code = 0; std::isfinite(value_of<TestType>(code)); ++code) {
    const double value = value_of<TestType>(code);
    bool right = TestType(value).bits == code && TestType(-value).bits == (code | sign) &&
                 value_of<TestType>(code | sign) == -value;
    if (const double next = value_of<TestType>(code + 1); std::isfinite(next)) {
      const double tie = (value + next) / 2;
      right = right && next > value && TestType(tie).bits == code + code % 2 &&
              TestType(std::nextafter(tie, 0)).bits == code &&
              TestType(std::nextafter(tie, next)).bits == code + 1;
    }
    if (!right) wrong.push_back(code);
  }
  CHECK(wrong.empty());
  CHECK(std::isnan(static_cast<float>(TestType(NAN))));
  CHECK(TestType(1e-320).bits == 0);
}

TEST_CASE("small floats have their formats' ranges; the 8-bit ones saturate") {
  CHECK(value_of<f16>(0x3C00) == 1);
  CHECK(value_of<bf16>(0x3F80) == 1);
  CHECK(value_of<e4m3>(0x38) == 1);
  CHECK(value_of<e5m2>(0x3C) == 1);
  CHECK(value_of<f16>(1) == 0x1p-24);
  CHECK(value_of<bf16>(1) == 0x1p-133);
  CHECK(value_of<e4m3>(1) == 0x1p-9);
  CHECK(value_of<e5m2>(1) == 0x1p-16);
  CHECK(gpu::round_to(ElementType::f16, 65519.9) == 65504);
  CHECK(gpu::round_to(ElementType::f16, 65520) == INFINITY);
  CHECK(gpu::round_to(ElementType::bf16, -1e300) == -INFINITY);
  CHECK(gpu::round_to(ElementType::e4m3, 1e9) == 448);
  CHECK(gpu::round_to(ElementType::e5m2, -INFINITY) == -57344);
}

#ifdef __FLT16_MAX__
TEST_CASE("f16 agrees with the compiler's _Float16") {
  std::vector<double> wrong;
  for (unsigned code = 0; code <= 0xFFFF; ++code) {
    const auto theirs = static_cast<double>(same_bits<_Float16>(static_cast<std::uint16_t>(code)));
    const double ours = value_of<f16>(code);
    if (ours != theirs && !(std::isnan(ours) && std::isnan(theirs))) wrong.push_back(theirs);
  }
  std::mt19937_64 random(Catch::rngSeed());
  std::uniform_real_distribution<double> exponent(-28, 18);
  for (int i = 0; i < 200'000; ++i) {
    const double value = std::exp2(exponent(random));
    if (f16(value).bits != same_bits<std::uint16_t>(static_cast<_Float16>(value))) {
      wrong.push_back(value);
    }
  }
  CHECK(wrong.empty());
}
#endif

}  // namespace
}  // namespace kevo::test
