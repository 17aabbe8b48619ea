// For each kind of hard input, a kernel that only it catches, and a right one that it lets pass.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "evo/problem/parse_problem.hpp"
#include "tests/corpus/judging.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

/// A reference and kernels that differ in the part `@` of one body, and in the type T.
class Operation {
 public:
  Operation(const std::string& tables, std::string body, const std::string& reference_part)
      : body_(std::move(body)),
        problem_(parse_problem({{"problem.toml", "name = \"hard\"\ntarget = \"cpu\"\n" + tables},
                                {"reference.cpp", source("double", reference_part)}},
                               "hard")) {}

  Judgement judge(const std::string& part) {
    static const auto evaluator = evaluator_for(Target::cpu);  // its compilers take long to start
    const Candidate kernel{source("float", part)};
    const Judgement screened =
        evaluator->measure(problem_, evaluator->compile(problem_, kernel), {.every_family = true});
    return screened.verdict == Verdict::ok ? evaluator->audit(problem_, kernel) : screened;
  }

  void accepts(const std::string& part) {
    const Judgement judgement = judge(part);
    INFO(part << ": " << judgement.reason);
    CHECK(judgement.verdict == Verdict::ok);
  }

  /// `words` are in the reason.
  void rejects(const std::string& part, const std::string& words) {
    const Judgement judgement = judge(part);
    INFO(part);
    CHECK(judgement.verdict == Verdict::wrong);
    CHECK_THAT(judgement.reason, Contains(words));
  }

 private:
  std::string source(const char* real, const std::string& part) const {
    return fmt::format("using T = {};\nvoid run(Args a) {{ {} }}", real,
                       replace_all(body_, "@", part));
  }

  std::string body_;
  Problem problem_;
};

constexpr const char* one_matrix = R"(dims = { R = 16, C = 40 }
inputs = [{ name = "x", type = "f32", shape = ["R", "C"] }]
outputs = [{ name = "y", type = "f32", shape = ["R", "C"] }]
)";

constexpr const char* two_matrices = R"(dims = { R = 16, S = 20, C = 24 }
inputs = [{ name = "x", type = "f32", shape = ["R", "C"] },
          { name = "w", type = "f32", shape = ["S", "C"] }]
outputs = [{ name = "y", type = "f32", shape = ["R", "S"] }]
)";

constexpr const char* each_row = R"(for (int r = 0; r < R; ++r) {
  const auto x = a.x + r * C;
  const auto y = a.y + r * C;
  @
})";

constexpr const char* each_pair_of_rows = R"(for (int i = 0; i < R * S; ++i) {
  const auto x = a.x + i / S * C;
  const auto w = a.w + i % S * C;
  T sum = 0;
  @
  a.y[i] = sum;
})";

TEST_CASE("each kind of hard input catches its fault", "[corpus][cpu]") {
  SECTION("a clamp must keep NaN, unless the input is declared finite") {
    const std::string body = "for (int i = 0; i < R * C; ++i) { const T x = a.x[i]; a.y[i] = @; }";
    const std::string keeping = "x > 1 ? 1 : x";
    Operation clamp(one_matrix, body, keeping);
    clamp.accepts(keeping);
    clamp.rejects("std::fmin(x, 1)", "a few NaN in x");
    const std::string finite =
        replace_all(one_matrix, "name = \"x\",", "name = \"x\", finite = true,");
    Operation(finite, body, keeping).accepts("std::fmin(x, 1)");
  }

  SECTION("masked rows and rows of zeros are judged") {
    const auto log_sum = [](const std::string& start) {
      return "T top = " + start + R"(, sum = 0;
      for (int c = 0; c < C; ++c) {
        const T next = std::fmax(top, x[c]);
        sum = sum * std::exp(top - next) + std::exp(x[c] - next);
        top = next;
      }
      for (int c = 0; c < C; ++c) y[c] = x[c] - top - std::log(sum);)";
    };
    Operation log_softmax(one_matrix, each_row, log_sum("-1e30f"));
    log_softmax.accepts(log_sum("-1e30f"));
    log_softmax.rejects(log_sum("-INFINITY"), "infinit");

    const auto unit = [](const std::string& length) {
      return "T sum = 0; for (int c = 0; c < C; ++c) sum += std::fabs(x[c]);"
             "for (int c = 0; c < C; ++c) y[c] = x[c] / (" +
             length + ");";
    };
    Operation normalise(one_matrix, each_row, unit("sum == 0 ? 1 : sum"));
    normalise.accepts(unit("sum == 0 ? 1 : sum"));
    normalise.rejects(unit("sum"), "zeros");
  }

  SECTION("scales that cancel between two inputs are judged") {
    const std::string dot = "for (int c = 0; c < C; ++c) sum += T(x[c]) * w[c];";
    Operation product(two_matrices, each_pair_of_rows, dot);
    product.accepts(dot);
    product.rejects(R"(T top = 0;
      for (int c = 0; c < C; ++c) top = std::fmax(top, std::fabs(x[c]));
      for (int c = 0; c < C; ++c) sum += std::fabs(x[c]) < top * 1e-9f ? 0 : x[c] * w[c];)",
                    "their inverses along axis 1 of w");
  }

  SECTION("two inputs that lie close to each other are judged") {
    const std::string direct =
        "for (int c = 0; c < C; ++c) sum += (T(x[c]) - w[c]) * (T(x[c]) - w[c]);";
    Operation distance(two_matrices, each_pair_of_rows, direct);
    distance.accepts(direct);
    distance.rejects(
        "for (int c = 0; c < C; ++c) sum += x[c] * x[c] + w[c] * w[c] - 2 * x[c] * w[c];",
        "x and w within 0.1 of one point");
  }

  SECTION("exact halves must be rounded as the reference rounds them") {
    for (const char* type : {"i32", "f32"}) {
      const std::string tables =
          replace_all(one_matrix, R"("y", type = "f32")", fmt::format(R"("y", type = "{}")", type));
      Operation quantise(tables, R"(for (int i = 0; i < R * C; ++i) {
      const T x = std::fmin(std::fmax(a.x[i] * 8, -100), 100);
      a.y[i] = @;
    })",
                         "std::rint(x)");
      quantise.accepts("std::rint(x)");
      CHECK(quantise.judge("std::floor(x + 0.5)").verdict == Verdict::wrong);
    }
  }

  SECTION("special scalars, whole tiles, mixed ends and every case are judged") {
    Operation scale(R"(dims = { R = { min = 1, max = 9 }, C = { min = 1, max = 150 } }
inputs = [{ name = "x", type = "f32", shape = ["R", "C"] }]
outputs = [{ name = "y", type = "f32", shape = ["R", "C"] }]
scalars = [{ name = "gain", type = "f32", range = [-2, 5] }]
cases = [{ dims = { R = 9 } }, { dims = { R = 4, C = 51 } }]
)",
                    "for (int i = 0; i < a.R * a.C; ++i) a.y[i] = T(a.x[i]) * a.gain + 3 + (@);",
                    "0");
    scale.accepts("0");
    scale.rejects("a.gain == 1", "gain=1");
    scale.rejects("a.C == 64", "C=64");
    scale.rejects("a.R == 1 && a.C == 150", "R=1, C=150");
    scale.rejects("a.C % 2 == 1 && a.R == 5 && a.x[i] == 1000", "one spike in x (R=5");
    scale.rejects("a.C == 51 && a.R == 4 && a.x[i] == 1000", "one spike in x (R=4, C=51");
  }

  SECTION("related dims and ranges hold at every size that is judged") {
    Operation gather(R"([dims]
S = { min = 1, max = 30 }
N = { min = "S + 1", max = "2 * S + 5" }
[[inputs]]
name = "x"
type = "f32"
shape = ["N"]
[[inputs]]
name = "at"
type = "i32"
shape = ["S"]
range = [0, "N - 1"]
[[outputs]]
name = "y"
type = "f32"
shape = ["S"]
)",
                     "for (int i = 0; i < a.S; ++i) a.y[i] = a.x[a.at[i]] + (@);", "0");
    gather.accepts("a.N <= a.S || a.N > 2 * a.S + 5 || a.at[i] >= a.N");
    gather.rejects("a.N == a.S + 1 && a.S == 30", "S=30, N=31");
    gather.rejects("a.at[i] == a.N - 1 && a.N < 65", "expected");
  }

  SECTION("a dim that starts at 0 is judged there, and at whole tiles") {
    Operation append(R"(dims = { PAST = { min = 0, max = 40 } }
inputs = [{ name = "x", type = "f32", shape = ["PAST + 2"] }]
outputs = [{ name = "y", type = "f32", shape = [2] }]
)",
                     "for (int i = 0; i < 2; ++i) a.y[i] = 3 * T(a.x[a.PAST + i]) + (@);", "0");
    append.accepts("a.PAST < 0");
    append.rejects("a.PAST == 0", "PAST=0");
    append.rejects("a.PAST == 32", "PAST=32");
  }

  SECTION("an output that cancels to zero is allowed the rounding of its terms") {
    // Row r keeps r + 1 weights, so the first row's gradient is zero whatever the inputs.
    Operation gradient(two_matrices, R"(for (int r = 0; r < R; ++r) {
    const auto x = a.x + r * C;
    const auto w = a.w + r * C;
    T p[S] = {}, total = 0, mean = 0;
    for (int c = 0; c <= r; ++c) total += p[c] = 1 / (1 + T(x[c]) * x[c]);
    for (int c = 0; c <= r; ++c) mean += @;
    for (int c = 0; c < S; ++c) a.y[r * S + c] = c <= r ? p[c] / total * (w[c] - mean) : 0;
  })",
                       "p[c] / total * w[c]");
    gradient.accepts("p[c] * w[c] * (1 / total)");
    gradient.rejects("p[c] / total * float(_Float16(w[c]))", "normal inputs");
  }

  SECTION("a row that the truth itself rounds to zero is not demanded to be zero") {
    Operation gate(one_matrix, R"(for (int i = 0; i < R * C; ++i) {
      const double x = std::atan(a.x[i]) - (i < C ? 25 : 0);
      a.y[i] = @;
    })",
                   "1 + std::tanh(x)");
    gate.accepts("2 / (1 + std::exp(-2 * x))");
    gate.rejects("1 + std::tanh(x) + (i < C ? 1e-12 : 0)", "only row 0");
  }

  SECTION("a problem's rules are enforced") {
    Operation twice(std::string(one_matrix) +
                        R"(rules = { deterministic = true, forbid = ["prefetch", "static"] })",
                    "for (int i = 0; i < R * C; ++i) { @; a.y[i] = T(a.x[i]) * gain; }",
                    "static const T gain = 2");
    twice.accepts("static_assert(R > 0); const T gain = 2 /* no prefetch */");
    for (const char* part : {"static T gain = 2", "T gain = 2; __builtin_prefetch(a.x)"}) {
      const Judgement judgement = twice.judge(part);
      CHECK(judgement.verdict == Verdict::forbidden);
      CHECK_THAT(judgement.reason, StartsWith("it uses") && Contains("rules forbid"));
    }
    // Each run is a new process, whose stack lies elsewhere.
    const Judgement varying =
        twice.judge("T gain = 2; gain += (uintptr_t(&gain) >> 12) % 3 * 0x1p-22f");
    CHECK(varying.verdict == Verdict::forbidden);
    CHECK_THAT(varying.reason, Contains("deterministic = true"));
  }
}

}  // namespace
}  // namespace kevo::test
