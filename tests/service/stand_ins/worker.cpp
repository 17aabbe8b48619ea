// kevo-worker-cuda and kevo-compiler for the machine of machine.hpp. A kernel's text says what it
// does: "holds", "kills" its worker, has a "child" on the GPU, or "takes N" microseconds. Else it
// takes a microsecond for each of the GPU's multiprocessors, or 99 ms if another process is there
// as it ends.
#include <unistd.h>

#include <csignal>
#include <ranges>
#include <thread>

#include "gpu/protocol/serve.hpp"
#include "tests/service/stand_ins/machine.hpp"
#include "util/error.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::stand_in {
namespace {

using namespace std::chrono_literals;

void add_context(const PretendedGpu& gpu, pid_t id) {
  std::filesystem::create_directories(file(gpu.uuid + ".contexts"));
  std::ofstream(file(gpu.uuid + ".contexts") / std::to_string(id)).flush();
}

PretendedGpu open_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const std::string name = visible != nullptr ? visible : "0";
  int index = 0;
  for (const PretendedGpu& gpu : gpus()) {
    if (std::to_string(index++) != name && gpu.uuid != name) continue;
    if (exists(file(gpu.uuid + ".broken"))) throw Error("it has fallen off the bus");
    add_context(gpu, getpid());
    return gpu;
  }
  throw Error("there is no GPU " + name);
}

void wait_while_held() {
  while (exists(file("hold"))) std::this_thread::sleep_for(5ms);
}

Judgement run(const std::string& kernel) {
  const PretendedGpu gpu = open_gpu();
  if (contains(kernel, "kills")) raise(SIGKILL);
  if (contains(kernel, "child")) {
    const Process child({.arguments = {"sleep", "600"}});
    add_context(gpu, child.id());
    std::this_thread::sleep_for(700ms);
  }
  if (contains(kernel, "holds")) wait_while_held();
  for (const std::string& word : words_in("faults")) {
    if (!contains(kernel, word)) continue;
    std::ofstream(file("caught"), std::ios::app) << word << '\n';
    return rejection(Verdict::wrong, "y[0] is wrong");
  }

  const std::size_t takes = kernel.find("takes ");
  const int us = takes != kernel.npos ? std::stoi(kernel.substr(takes + 6)) : gpu.multiprocessors;
  const bool shared = numbers_in(gpu.uuid + ".computing") != numbers_in(gpu.uuid + ".drawing");
  const double ms = shared ? 99 : us / 1000.0;
  return {.verdict = Verdict::ok, .measurement = Measurement{.time_ms = ms, .case_times_ms = {ms}}};
}

BaselineTime baseline() {
  const std::vector<std::string> version = words_in("baseline");
  return {.name = plain_reference_name,
          .time_ms = run("").measurement->time_ms,
          .version = version.empty() ? "" : version[0]};
}

Interval exactly(double value) {
  return {value, value, value};
}

Confirmation race(const Binary& challenger, const std::optional<Binary>& champion) {
  const Judgement judgement = run(challenger.image);
  if (!judgement.measurement) return {.judgement = judgement};
  const double ms = judgement.measurement->time_ms;
  const BaselineTime base = baseline();
  const Interval speedup = exactly(base.time_ms / ms);
  Confirmation result{.judgement = judgement,
                      .checks = {{"memcheck", CheckOutcome::passed}},
                      .time_ms = exactly(ms),
                      .baseline = base.name,
                      .baseline_ms = base.time_ms,
                      .speedup = speedup,
                      .baselines = {base},
                      .crowned = true,
                      .cases = {{exactly(ms), base.time_ms, speedup}}};
  if (!champion) return result;

  const Judgement rival = run(champion->image);
  if (!rival.measurement) return {.champion_failure = rival};
  result.gain = exactly(rival.measurement->time_ms / ms);
  result.crowned = rival.measurement->time_ms > ms;
  return result;
}

gpu::Compiled compile(const gpu::Compile& order) {
  if (order.product == gpu::Product::baseline) {
    std::ofstream(file("building")).flush();
    wait_while_held();
  }
  std::string image = order.candidate.source;
  for (const std::string& text : order.folder | std::views::values) image += text;
  if (contains(image, "starves") && exists(file("starve"))) raise(SIGKILL);
  return {.binary = {.image = image}, .code_hash = id_of({image})};
}

gpu::Response answer(const gpu::Request& request) {
  const auto& body = request.body;
  if (std::holds_alternative<gpu::DescribeToolchain>(body)) {
    return {Environment{.compiler = "stand-in"}};
  }
  if (const auto* order = std::get_if<gpu::Compile>(&body)) return {compile(*order)};
  if (const auto* order = std::get_if<gpu::Validate>(&body)) {
    const BaselineTime base = baseline();
    return {Validation{.environment = order->compiled.environment,
                       .baseline = base.name,
                       .baseline_ms = base.time_ms,
                       .baselines = {base},
                       .reference_ms = base.time_ms}};
  }
  if (const auto* order = std::get_if<gpu::Measure>(&body)) return {run(order->kernel.image)};
  if (const auto* order = std::get_if<gpu::Audit>(&body)) return {run(order->kernel.image)};
  if (const auto* order = std::get_if<gpu::Confirm>(&body)) {
    return {race(order->challenger, order->champion)};
  }
  if (const auto* order = std::get_if<gpu::Race>(&body)) {
    return {race(order->challenger, order->champion)};
  }
  if (const auto* order = std::get_if<gpu::CheckExport>(&body)) return {race(order->library, {})};
  const PretendedGpu gpu = open_gpu();
  return {Environment{.device = gpu.name,
                      .architecture = "sm_90a",
                      .driver = "CUDA 13.0",
                      .multiprocessors = gpu.multiprocessors}};
}

}  // namespace
}  // namespace kevo::stand_in

int main() {
  return kevo::gpu::serve(kevo::stand_in::answer);
}
