// What PyTorch leaves open is not demanded of a kernel, and all else still is.
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/torch/torch_home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

constexpr const char* routing_settings = R"(name = "routing"
target = "cpu"
inputs = [{ name = "x", type = "f32", shape = [64] },
          { name = "slot", type = "i64", shape = [64], range = [0, 199] }]
outputs = [{ name = "order", type = "i64", shape = [20] },
           { name = "placed", type = "f32", shape = [200] },
           { name = "mirrored", type = "i64", shape = [20] }]
)";

constexpr const char* routing_reference = R"(import torch
def reference(x, slot):
    order = x.topk(20).indices
    return order, x.new_zeros(200).scatter(0, slot, x), 63 - order
)";

/// It takes the last of equal values first, and lets the first of several writes win.
constexpr const char* routing_kernel = R"(void run(Args a) {
  bool taken[64] = {};
  for (int k = 0; k < 20; ++k) {
    int best = -1;
    for (int i = 0; i < 64; ++i)
      if (!taken[i] && (best < 0 || a.x[i] >= a.x[best])) best = i;
    taken[a.order[k] = best] = true;
    a.mirrored[k] = 63 - best;
  }
  for (int i = 0; i < 200; ++i) a.placed[i] = 0;
  for (int i = 63; i >= 0; --i) a.placed[a.slot[i]] = a.x[i];
})";

}  // namespace

TEST_CASE_METHOD(TorchHome, "the order of ties and of repeated writes is free") {
  if (lacks_pytorch()) return;
  file("routing/problem.toml", routing_settings);
  file("routing/reference.py", routing_reference);
  const auto check = [&](const std::string& from, const std::string& to) {
    const std::string kernel = file("kernel.cpp", replace_all(routing_kernel, from, to));
    return Json::parse(kevo({"check", scratch.path() / "routing", kernel, "--json"}).out);
  };
  const Json right = check("void", "void");
  INFO(right.value("reason", ""));
  CHECK(right.at("verdict") == "ok");
  // Equal values are then named twice.
  CHECK(check("a.order[k] = best] = true;",
              "best] = true; a.order[k] = k > 0 && a.x[best] == a.x[a.order[k - 1]] ? "
              "a.order[k - 1] : best;")
            .at("verdict") == "wrong");
}

}  // namespace kevo::test
