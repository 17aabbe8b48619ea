// kevo-worker-cuda and kevo-compiler for the machine of machine.hpp. A kernel's text says what it
// does: "holds", "kills" its worker, or has a "child" on the GPU. It takes a microsecond for each
// of the GPU's multiprocessors, or 99 ms if another process is there as it ends.
#include <unistd.h>

#include <csignal>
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

Judgement run(const std::string& kernel) {
  const PretendedGpu gpu = open_gpu();
  if (contains(kernel, "kills")) raise(SIGKILL);
  if (contains(kernel, "child")) {
    const Process child({.arguments = {"sleep", "600"}});
    add_context(gpu, child.id());
    std::this_thread::sleep_for(700ms);
  }
  while (contains(kernel, "holds") && exists(file("hold"))) std::this_thread::sleep_for(5ms);
  const bool shared = numbers_in(gpu.uuid + ".computing") != numbers_in(gpu.uuid + ".drawing");
  const double ms = shared ? 99 : gpu.multiprocessors / 1000.0;
  return {.verdict = Verdict::ok, .measurement = Measurement{.time_ms = ms, .case_times_ms = {ms}}};
}

Confirmation confirm(const gpu::Confirm& order) {
  const Judgement judgement = run(order.challenger.image);
  const double ms = judgement.measurement->time_ms;
  return {.judgement = judgement,
          .checks = {{"memcheck", CheckOutcome::passed}},
          .time_ms = {ms, ms, ms},
          .baseline = plain_reference_name,
          .baseline_ms = ms,
          .speedup = {1, 1, 1},
          .crowned = !order.champion,
          .cases = {{.time_ms = {ms, ms, ms}, .baseline_ms = ms, .speedup = {1, 1, 1}}}};
}

gpu::Response answer(const gpu::Request& request) {
  if (std::holds_alternative<gpu::DescribeToolchain>(request.body)) {
    return {Environment{.compiler = "stand-in"}};
  }
  if (const auto* order = std::get_if<gpu::Compile>(&request.body)) {
    const std::string& source = order->candidate.source;
    return {gpu::Compiled{.binary = {.image = source}, .code_hash = id_of({source})}};
  }
  if (const auto* order = std::get_if<gpu::Validate>(&request.body)) {
    const double ms = run("").measurement->time_ms;
    return {Validation{.environment = order->compiled.environment,
                       .baseline = plain_reference_name,
                       .baseline_ms = ms,
                       .reference_ms = ms}};
  }
  if (const auto* order = std::get_if<gpu::Measure>(&request.body))
    return {run(order->kernel.image)};
  if (std::holds_alternative<gpu::Audit>(request.body)) return {Judgement{.verdict = Verdict::ok}};
  if (const auto* order = std::get_if<gpu::Confirm>(&request.body)) return {confirm(*order)};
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
