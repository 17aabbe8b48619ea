#include "daemon/protocol/message.hpp"
#include "evo/types/json.hpp"
#include "gpu/protocol/frames.hpp"
#include "gpu/protocol/messages.hpp"
#include "tests/fuzz/targets.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

/// None for an Error, which is the only exception allowed.
template <class Decode>
auto unless_refused(Decode decode, std::string_view bytes)
    -> std::optional<decltype(decode(bytes))> {
  try {
    return decode(bytes);
  } catch (const Error&) {
    return std::nullopt;
  }
}

int depth_of(const Json& value) {
  if (!value.is_structured()) return 0;
  int deepest = 0;
  for (const Json& member : value) deepest = std::max(deepest, depth_of(member));
  return deepest + 1;
}

template <class Decode>
void try_message(Decode decode, std::string_view bytes) {
  const auto message = unless_refused(decode, bytes);
  if (!message) return;
  require(decode(gpu::encode(*message)).body.index() == message->body.index(),
          "a message changed its kind on the way");
}

}  // namespace

void fuzz_control(std::string_view input) {
  const auto request = unless_refused(control::decode_request, input);
  if (!request) return;
  require(depth_of(*request) <= control::max_depth, "a request is too deep");
  const std::string line = control::encode(*request);
  require(line.find('\n') == line.size() - 1, "a message is not one line");
  require(control::decode(line) == *request, "a request changed on the way");
}

void fuzz_worker(std::string_view input) {
  std::string stream(input);
  const auto next_frame = [&](std::string_view) { return gpu::take_frame(stream); };
  std::size_t taken = 0;
  while (const auto payload = unless_refused(next_frame, "").value_or(std::nullopt)) {
    const std::string frame = gpu::framed(*payload);
    require(input.substr(taken, frame.size()) == frame, "a frame is not what was sent");
    taken += frame.size();
  }
  try_message(gpu::decode_request, input);
  try_message(gpu::decode_response, input);
}

std::vector<std::string> worker_messages() {
  const Binary binary{"\177ELF", {.registers = 40, .instructions = {{"fma", 3}}}};
  const Problem problem{.name = "p",
                        .dims = {{"N", 1, 8}},
                        .inputs = {{.name = "x", .shape = {"N"}}},
                        .cases = {{.dims = {{"N", 8}}}},
                        .files = {{"reference.cu", "void k();"}}};
  const Judgement judgement{.verdict = Verdict::ok,
                            .measurement = Measurement{.case_times_ms = {1.5}}};
  const std::string heartbeat = gpu::encode(gpu::Response{gpu::Heartbeat{}});
  return {
      gpu::encode(gpu::Request{gpu::Compile{.problem = problem, .candidate = {"k", {{"T", 4}}}}}),
      gpu::encode(gpu::Request{gpu::Measure{.compiled = {problem}, .kernel = binary}}),
      gpu::encode(gpu::Response{gpu::Compiled{.binary = binary}}),
      gpu::encode(gpu::Response{Confirmation{.judgement = judgement, .checks = {{"export"}}}}),
      gpu::encode(gpu::Response{Environment{.device = "d"}}),
      gpu::framed(heartbeat) + gpu::framed(heartbeat)};
}

}  // namespace kevo::test
