// Takes the place of the compiler, the device and the model, and takes next to no time. A real
// kevod is then as busy as with a great many GPUs. Its verdicts and times are made up.
//
// usage: kevo-stand-in [model CALL_LOG]
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <random>
#include <sstream>
#include <thread>

#include "gpu/protocol/serve.hpp"
#include "util/text.hpp"

namespace kevo::bench {
namespace {

/// A model that took no time would leave the tuner no turn. Four such give 40 replies a second.
constexpr std::chrono::milliseconds time_to_think{100};

/// From 0 to 1.
double luck_of(const std::string& text) {
  return static_cast<double>(std::hash<std::string>{}(text) % 100'000) / 100'000;
}

Judgement judgement_of(const Binary& kernel) {
  const bool is_spared = kernel.image.starts_with("reference") || kernel.image.starts_with("right");
  if (!is_spared && luck_of("right" + kernel.image) < 0.1) {
    return rejection(Verdict::wrong, "y[0] is wrong");
  }
  const double ms = kernel.image.starts_with("reference") ? 20 : 1 + luck_of(kernel.image) / 5;
  return {.verdict = Verdict::ok,
          .errors = {{"normal", 0.1}, {"wide", 0.2}},
          .measurement = Measurement{.time_ms = ms, .case_times_ms = {ms}, .floor_ms = 0.1}};
}

Confirmation confirmation_of(const gpu::Confirm& asked) {
  Confirmation result{.judgement = judgement_of(asked.challenger)};
  const double ms = result.judgement.measurement.value().time_ms;
  result.time_ms = {ms, ms, ms};
  result.baseline = plain_reference_name;
  result.baseline_ms = 20;
  result.speedup = {20 / ms, 20 / ms, 20 / ms};
  result.crowned =
      !asked.champion || ms < judgement_of(*asked.champion).measurement.value().time_ms;
  result.cases = {{.time_ms = result.time_ms, .baseline_ms = 20, .speedup = result.speedup}};
  return result;
}

gpu::Response answer(const gpu::Request& request) {
  const Environment here{.target = Target::cpu,
                         .device = "stand-in",
                         .architecture = "native",
                         .compiler = "stand-in"};
  if (const auto* asked = std::get_if<gpu::Compile>(&request.body)) {
    const Candidate& candidate = asked->candidate;
    const Id hash = kernel_id({}, candidate);
    const bool is_reference =
        asked->problem.has_reference() && candidate.source == asked->problem.reference();
    const char* mark = contains(candidate.source, "// always right") ? "right" : "";
    return {
        gpu::Compiled{.binary = {(is_reference ? "reference" : mark) + hash}, .code_hash = hash}};
  }
  if (const auto* asked = std::get_if<gpu::Measure>(&request.body))
    return {judgement_of(asked->kernel)};
  if (const auto* asked = std::get_if<gpu::Confirm>(&request.body))
    return {confirmation_of(*asked)};
  if (const auto* asked = std::get_if<gpu::Audit>(&request.body))
    return {judgement_of(asked->kernel)};
  if (!std::holds_alternative<gpu::Validate>(request.body)) return {here};
  return {Validation{.environment = here,
                     .baseline = plain_reference_name,
                     .baseline_ms = 20,
                     .reference_ms = 20}};
}

std::string random_words(int count) {
  static std::mt19937 random(std::random_device{}());
  std::string words;
  for (int letter = 1; letter < 8 * count; ++letter) {
    words += letter % 8 == 0 ? ' ' : static_cast<char>('a' + random() % 26);
  }
  return words;
}

/// One reply serves every kind of prompt: a list of ideas, and then a kernel.
std::string new_reply() {
  std::string reply;
  for (int idea = 1; idea <= 4; ++idea)
    reply += fmt::format("{}. [memory] {}\n", idea, random_words(12));
  reply += "\n```cpp\n";
  for (const char* knob : {"A", "B", "C", "D"})
    reply += fmt::format("// knob {}: 1, 2, 4, 8\n", knob);
  for (int line = 0; line < 30; ++line) reply += "// " + random_words(10) + '\n';
  return reply + "void run(Args a) {\n  a.y[0] = A + B + C + D;\n}\n```\n";
}

/// Logs the prompt's hash and the bytes in and out, as a provider would bill them, and then
/// answers.
int play_model(const char* call_log) {
  std::ostringstream prompt;
  prompt << std::cin.rdbuf();
  const std::string reply = new_reply();
  const std::string line =
      fmt::format("{} {}\n", id_of({prompt.str()}), prompt.str().size() + reply.size());
  const int log = open(call_log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (write(log, line.data(), line.size()) != std::ssize(line)) return 1;
  std::this_thread::sleep_for(time_to_think);
  std::cout << reply;
  return 0;
}

}  // namespace
}  // namespace kevo::bench

int main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == "model") return kevo::bench::play_model(argv[2]);
  return kevo::gpu::serve(kevo::bench::answer);
}
