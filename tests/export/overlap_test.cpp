// The dispatcher's test for overlap, against a count of the bytes.
#include <catch2/catch.hpp>
#include <cstdint>
#include <random>
#include <set>

namespace kevo::test {
namespace {

#include "gpu/contract/prelude/overlap.h"

std::set<std::int64_t> bytes_in(const Region& region) {
  std::set<std::int64_t> bytes;
  const auto [rows, row_stride] = region.axes[0];
  const auto [columns, column_stride] = region.axes[1];
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const std::int64_t element = i / columns * row_stride + i % columns * column_stride;
    for (int byte = 0; byte < region.element_bytes; ++byte) {
      bytes.insert(region.address() + element * region.element_bytes + byte);
    }
  }
  return bytes;
}

TEST_CASE("no two tensors that share a byte are taken to be apart") {
  std::mt19937 random(1);
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  const char memory[64] = {};
  int apart = 0;
  for (int i = 0; i < 3000; ++i) {
    const Axis first[] = {{1 + below(4), 4 * below(4)}, {1 + below(3), 1 + below(2)}};
    const Axis second[] = {{1 + below(4), 4 * below(4)}, {1 + below(3), 1 + below(2)}};
    const Region one{memory + below(32), true, 1 + below(2), first, 2};
    const Region other{memory + below(32), false, 1 + below(2), second, 2};
    if (may_overlap(one, other)) continue;
    ++apart;
    std::set<std::int64_t> bytes = bytes_in(one);
    std::set<std::int64_t> shared = bytes_in(other);
    bytes.merge(shared);  // leaves what both have
    REQUIRE(shared.empty());
  }
  CHECK(apart > 1000);
}

TEST_CASE("slices of one packed tensor are apart, and inputs may overlap each other") {
  const float qkv[5 * 24] = {};
  const Axis two_heads[] = {{5, 24}, {2, 4}, {4, 1}};
  const Region q{qkv, true, 4, two_heads, 3};
  CHECK_FALSE(writes_overlap({q, {qkv + 8, true, 4, two_heads, 3}}));
  CHECK(writes_overlap({q, {qkv + 7, false, 4, two_heads, 3}}));
  CHECK(writes_overlap({q, {qkv + 17, false, 4, two_heads, 3}}));
  CHECK_FALSE(writes_overlap({{qkv, false, 4, two_heads, 3}, {qkv, false, 4, two_heads, 3}}));
}

}  // namespace
}  // namespace kevo::test
