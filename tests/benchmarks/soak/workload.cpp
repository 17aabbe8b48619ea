#include "tests/benchmarks/soak/workload.hpp"

#include <fmt/format.h>

namespace kevo::bench {
namespace {

/// `statement` is done for each `i`.
std::string kernel_of(Target target, const std::string& statement) {
  if (target == Target::cpu) {
    return fmt::format("void run(Args a) {{\n  for (int i = 0; i < N; ++i) {{ {} }}\n}}\n",
                       statement);
  }
  return fmt::format(
      "__global__ void twice(Args a) {{\n  const int i = threadIdx.x;\n  {}\n}}\n"
      "__host__ __device__ void plan(Plan& p, Args a) {{\n"
      "  LAUNCH(p, twice, {{.grid = 1, .block = N}}, a);\n}}\n",
      statement);
}

const char* statement_for(int number) {
  if (number % 200 == 1) return "for (;;) *(volatile float*)a.y = 0;";
  if (number % 100 == 2) return "*(volatile float*)8 = 0;";
  if (number % 100 == 3) return "a.y[i] = undeclared;";
  if (number % 50 == 4) return "a.y[i] = 3 * a.x[i];";
  return "a.y[i] = 2 * a.x[i];";
}

}  // namespace

Files Workload::problem() const {
  return {{"problem.toml", fmt::format(R"(name = "soak"
target = "{}"
dims = {{ N = 64 }}
inputs = [{{ name = "x", type = "f32", shape = ["N"] }}]
outputs = [{{ name = "y", type = "f32", shape = ["N"] }}]
)",
                                       name_of(target_))},
          {target_ == Target::cpu ? "reference.cpp" : "reference.cu",
           kernel_of(target_, "a.y[i] = 2.0 * a.x[i];")}};
}

std::string Workload::next_kernel() {
  const int number = kernels_++;
  // The branch is never taken, but the compiler cannot know that.
  return kernel_of(target_, fmt::format("if ((unsigned long long)a.y == {}) return; {}",
                                        256 * (number + 1), statement_for(number)));
}

std::string Workload::new_ideas() {
  std::string list;
  for (int idea = 1; idea <= 4; ++idea) {
    list += fmt::format("{}. Try", idea);
    for (int word = 0; word < 8; ++word) {
      list += ' ';
      for (int letter = 0; letter < 7; ++letter) list += static_cast<char>('a' + random_() % 26);
    }
    list += ".\n";
  }
  return list;
}

/// Of every 50 calls, one is cut off and then two are turned away.
test::HttpResponse Workload::answer(const test::HttpRequest& request) {
  const int place = calls_++ % 50;
  if (place < 3) ++failed_calls_;
  if (place == 0) return {.chunks = {{"data: {"}}, .end = test::HttpEnd::hang_up};
  if (place < 3) return test::json_response(503, R"({"error": {"message": "overloaded"}})");
  const bool wants_ideas = request.body.find(R"("model":"thinker")") != std::string::npos;
  return test::openai_completion(wants_ideas ? new_ideas() : "```cpp\n" + next_kernel() + "```\n");
}

}  // namespace kevo::bench
