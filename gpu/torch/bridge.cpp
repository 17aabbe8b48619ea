#include "gpu/torch/bridge.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "gpu/judge/device.hpp"
#include "gpu/protocol/descriptor_passing.hpp"
#include "gpu/protocol/serve.hpp"
#include "util/error.hpp"

namespace kevo {
/// kevo_bridge/
const Files& torch_bridge_files();
}  // namespace kevo

namespace kevo::gpu {
namespace {

/// A first call may compile or tune for minutes.
constexpr double timeout_seconds = 900;

}  // namespace

std::shared_ptr<TorchBridge> TorchBridge::of(const Problem& problem, const WorkerLimits& limits) {
  static std::map<std::pair<Id, std::string>, std::weak_ptr<TorchBridge>> known;
  std::weak_ptr<TorchBridge>& held = known[{problem.version_with_baselines(), limits.python}];
  std::shared_ptr<TorchBridge> bridge = held.lock();
  if (!bridge) held = bridge = std::make_shared<TorchBridge>(problem, limits.python);
  return bridge;
}

TorchBridge::TorchBridge(const Problem& problem, std::string python)
    : target_(problem.target), python_(std::move(python)), files_(problem.files) {}

bool TorchBridge::is_absent() {
  if (python_ != "python3") return false;
  if (!found_absent_) {
    const auto obstacle = start();
    found_absent_ = obstacle && obstacle->is_absence;
  }
  return found_absent_;
}

void TorchBridge::launch(bool for_compiling) {
  if (process_ || !find_program(python_)) return;
  greeted_ = false;
  const std::filesystem::path& folder = folder_.emplace().path();
  write_files(folder / "problem", files_);
  write_files(folder / "kevo_bridge", torch_bridge_files());
  write_file(folder / "__main__.py", "from kevo_bridge.serving import serve\nserve()\n");
  auto [ours, theirs] = socket_pair();
  channel_ = std::move(ours);
  process_.emplace(SpawnOptions{.arguments = {python_, folder, std::string(name_of(target_)),
                                              for_compiling ? "compile" : "eager"},
                                .environment = current_environment(),
                                .descriptors = {theirs.get(), STDERR_FILENO, STDERR_FILENO}});
}

std::optional<TorchBridge::Obstacle> TorchBridge::start() {
  if (is_running()) return std::nullopt;
  launch(false);
  if (!process_) return Obstacle{fmt::format("there is no program '{}'", python_), true};
  try {
    const Json greeting = receive();
    greeted_ = !greeting.contains("absent");
    if (greeted_) return std::nullopt;
    process_.reset();
    return Obstacle{fmt::format("{} {}", python_, greeting["absent"].get<std::string>()), true};
  } catch (const Error& error) {
    process_.reset();
    return Obstacle{fmt::format("it fails in {}: {}", python_, error.what())};
  }
}

Json TorchBridge::ask(const std::string& subject, const Json& request,
                      const std::vector<Descriptor>& files) {
  if (const auto obstacle = start()) {
    throw Error(fmt::format(
        "{} needs PyTorch ({}). Name a Python in which it works as `python` under [judge] "
        "in kevo.toml",
        subject, obstacle->reason));
  }
  Json answer;
  try {
    send_with_descriptors(channel_.get(), to_text(request) + '\n', files);
    answer = receive();
  } catch (const Error& error) {
    process_.reset();
    throw Error(fmt::format("{} failed: {}", subject, error.what()));
  }
  if (!answer.contains("raised")) return answer;
  throw ProblemCodeFailed(
      fmt::format("{} failed: {}", subject, answer["raised"].get<std::string>()));
}

Json TorchBridge::receive() {
  const Deadline deadline = seconds_from_now(timeout_seconds);
  std::string line;
  while (!line.ends_with('\n')) {
    if (Clock::now() > deadline) throw Error(fmt::format("no answer in {} s", timeout_seconds));
    send_heartbeat();
    pollfd waiting{channel_.get(), POLLIN, 0};
    if (poll(&waiting, 1, 1000) <= 0 || read_some(channel_.get(), line)) continue;
    const auto status = process_->wait_until(seconds_from_now(5));
    throw Error("Python ended" + (status ? " with " + describe_status(*status) : ""));
  }
  Json answer = Json::parse(line);
  if (answer.contains("error")) throw Error(answer["error"].get<std::string>());
  return answer;
}

}  // namespace kevo::gpu
