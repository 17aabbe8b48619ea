// The user's own inputs reach the judge, from get_inputs() and from inputs.py.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/torch/torch_home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr const char* lookup_module = R"(import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("seen", torch.zeros(24))

    def forward(self, table, at, live, time):
        found = torch.where(at == -5, 0, table[at.clamp(min=0)]) * (live == 1)
        self.seen = self.seen + found
        return found + time

def get_init_inputs():
    return []

def get_inputs():
    at = torch.randint(40, (24,))
    at[3:9] = -5
    return [torch.rand(40), at, (torch.arange(24) < 17).float(), 7000 + torch.rand(24)]
)";

constexpr const char* lookup_kernel = R"(void run(Args a) {
  for (int i = 0; i < 24; ++i) {
    const float found = (a.at[i] < 0 ? 0 : a.table[a.at[i]]) * a.live[i];
    a.seen[i] += found;
    a.out[i] = found + a.time[i];
  }
})";

constexpr const char* segment_settings = R"(name = "segments"
target = "cpu"
dims = { N = { min = 2, max = 40 } }
inputs = [{ name = "x", type = "f32", shape = ["N"], strides = [2] },
          { name = "ends", type = "i32", shape = [4], range = [0, 40] }]
outputs = [{ name = "y", type = "f32", shape = [3] }]
)";

constexpr const char* segment_reference = R"(void run(Args a) {
  for (int s = 0; s < 3; ++s) {
    double total = 0;
    for (int i = a.ends[s]; i != a.ends[s + 1]; ++i) total += a.x[2 * i];
    a.y[s] = total;
  }
})";

class SegmentHome : public TorchHome {
 public:
  /// What `kevo add` says with this inputs.py.
  Outcome add(const std::string& generator) {
    file("segments/problem.toml", segment_settings);
    file("segments/reference.cpp", segment_reference);
    file("segments/inputs.py", "import torch\n" + generator);
    return kevo({"add", scratch.path() / "segments"});
  }
};

}  // namespace

TEST_CASE_METHOD(TorchHome, "an imported module is judged on its own inputs and on their like") {
  if (lacks_pytorch()) return;
  const std::string folder = scratch.path() / "lookup";
  json({"add", file("lookup.py", lookup_module), "--target", "cpu", "--write-only", "-o", folder});
  const std::string settings = read_file(folder + "/problem.toml");
  file("lookup/problem.toml", settings.substr(0, settings.find("[baseline]")));
  const auto check = [&](const std::string& from, const std::string& to) {
    const std::string kernel = file("kernel.cpp", replace_all(lookup_kernel, from, to));
    return Json::parse(kevo({"check", folder, kernel, "--json"}).out);
  };

  const Json bounded = check("a.time[i]", "(a.time[i] > 7000 && a.time[i] < 7001 ? 0 : a.time[i])");
  CHECK_THAT(bounded.value("reason", ""), Contains("the example of inputs.py"));
  CHECK(check("a.live[i]", "(i < 17)").at("verdict") == "wrong");
  CHECK(check("a.at[i] < 0 ? 0 : a.table[a.at[i]]", "a.table[a.at[i] < 0 ? 0 : a.at[i]]")
            .at("verdict") == "wrong");
  CHECK(check("a.seen[i] += found;", "").at("verdict") == "wrong");
  CHECK(check("void", "void").at("verdict") == "ok");
}

TEST_CASE_METHOD(SegmentHome, "inputs.py makes valid inputs at every size for a C++ reference") {
  if (lacks_pytorch()) return;
  const Outcome outcome = add(R"(
def inputs(ends, N):
    ends.copy_(torch.randint(N + 1, (4,)).sort().values)
    ends[0], ends[3] = 0, N
)");
  INFO(outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE_METHOD(SegmentHome, "an example that breaks a stated range is refused") {
  if (lacks_pytorch()) return;
  const Outcome outcome = add(R"(
def inputs(ends):
    return {"ends": [0, 1, 1, 2]}
def example():
    return {"ends": [-1, -1, -1, -1]}
)");
  CHECK_THAT(outcome.err, Contains("inputs.py gives ends the value -1, outside its range"));
}

}  // namespace kevo::test
