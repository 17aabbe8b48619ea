#include "gpu/judge/acceptance.hpp"

#include <catch2/catch.hpp>

#include "gpu/judge/wrong_output.hpp"

namespace kevo::test {
namespace {

using gpu::Difference;
using Indices = std::vector<std::int64_t>;

Indices rows_and_length(const Indices& extents) {
  const gpu::Segments segments = gpu::rows_of(extents);
  return {segments.rows, segments.row_length};
}

/// One element is off by `error`.
Difference one_error(double error) {
  return {.error_squares = error * error, .error_max = error};
}

TEST_CASE("rows run along the last axis, or the last few where that is short") {
  CHECK(rows_and_length({4096, 65536}) == Indices{4096, 65536});
  CHECK(rows_and_length({100, 7, 3}) == Indices{100, 21});
  CHECK(rows_and_length({4096, 512, 16}) == Indices{4096, 8192});
  CHECK(rows_and_length({2, 3}) == Indices{1, 6});
  CHECK(rows_and_length({}) == Indices{1, 1});
}

TEST_CASE("an output must be within both norms, as a whole and in each row") {
  const gpu::Segments segments{.rows = 3, .row_length = 100};
  const gpu::Tolerance tolerance{.whole = {.rms = 1, .max = 10},
                                 .rows = {{2, 20}, {2, 20}, {0.02, 0.2}}};
  const auto judge = [&](const std::vector<Difference>& rows) {
    return gpu::apply_rule(segments, tolerance, rows);
  };
  CHECK(judge({{}, {}, {}}).ratio == 0);
  CHECK(judge({one_error(9), {}, {}}).passes());

  const gpu::Finding spike = judge({{}, one_error(15), {}});
  CHECK(spike.ratio == Approx(1.5));
  CHECK(spike.worst_row == 1);

  const gpu::Finding small_row = judge({one_error(9), {}, one_error(1)});
  CHECK(small_row.ratio == Approx(5));
  CHECK(small_row.bad_rows == Indices{2});

  const Difference everywhere{.error_squares = 100 * 1.5 * 1.5, .error_max = 1.5};
  const gpu::Finding diffuse = judge({everywhere, everywhere, {}});
  CHECK_FALSE(diffuse.passes());
  CHECK(diffuse.bad_rows.empty());

  CHECK(std::isinf(judge({{.mismatched = true}, {}, {}}).ratio));
}

TEST_CASE("a long row's segments count together, and integers match exactly") {
  const gpu::Segments segments{.rows = 2, .row_length = gpu::Segments::longest + 1};
  REQUIRE(segments.count() == 4);
  CHECK(gpu::apply_rule(segments, {}, {{}, {}, {}, {}}).passes());
  CHECK(gpu::apply_rule(segments, {}, {{}, {}, {}, {.mismatched = true}}).bad_rows == Indices{1});
}

TEST_CASE("an element's error leaves out its type's rounding, and NaN must match") {
  using gpu::float_difference;
  constexpr auto type = ElementType::bf16;
  CHECK(float_difference(1, 1.003, type).error_max == 0);
  CHECK(float_difference(1.5, 1.003, type).error_max == Approx(0.494));
  CHECK(float_difference(NAN, 1, type).mismatched);
  CHECK(float_difference(1, NAN, type).mismatched);
  CHECK(float_difference(-INFINITY, INFINITY, type).mismatched);
  CHECK_FALSE(float_difference(NAN, NAN, type).mismatched);
  CHECK_FALSE(float_difference(INFINITY, 1e6, ElementType::f16).mismatched);
}

TEST_CASE("the pattern of the bad elements is put in words") {
  const auto words = [](const Indices& bad) { return gpu::describe_subset(bad, 8, "row"); };
  CHECK(words({0, 1, 2, 3, 4, 5, 6, 7}) == "all 8 rows");
  CHECK(words({7}) == "only row 7 of 8");
  CHECK(words({5, 6, 7}) == "the last 3 of 8 rows");
  CHECK(words({0, 1}) == "the first 2 of 8 rows");
  CHECK(words({1, 3, 5}) == "3 of 8 rows, from 1 to 5 in steps of 2");
  CHECK(words({1, 3, 7}) == "3 of 8 rows, from 1 to 7");
}

}  // namespace
}  // namespace kevo::test
