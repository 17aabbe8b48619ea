#include "gpu/torch/torch_programs.hpp"

#include <poll.h>
#include <unistd.h>

#include "evo/vocabulary/files.hpp"
#include "evo/vocabulary/json_codec.hpp"
#include "gpu/protocol/descriptor_passing.hpp"

namespace kevo {
/// bridge.py
const Files& torch_bridge_files();
}  // namespace kevo

namespace kevo::gpu {

namespace {

/// For starting PyTorch, and for a first call that compiles or tunes.
constexpr double patience_seconds = 110;

class TorchBaseline : public Program {
 public:
  TorchBaseline(Device& device, const Problem& problem, const std::string& python)
      : device_(device), scalars_(problem.scalars) {
    write_files(folder_.path() / "problem", problem.files);
    write_files(folder_.path(), torch_bridge_files());
    auto [ours, theirs] = socket_pair();
    channel_ = std::move(ours);
    bridge_.emplace(
        Command{.arguments = {python, folder_.path() / "bridge.py", folder_.path() / "problem"},
                .environment = current_environment(),
                .descriptors = {theirs.get(), STDERR_FILENO, STDERR_FILENO}});
  }

  /// Throws Error with the bridge's own.
  Json receive() {
    const Deadline deadline = seconds_from_now(patience_seconds);
    std::string line;
    while (!line.ends_with('\n')) {
      pollfd waiting{channel_.get(), POLLIN, 0};
      if (poll(&waiting, 1, poll_timeout(deadline)) == 0) throw Error("baseline.py gave no answer");
      if (!read_some(channel_.get(), line)) throw Error("the process of baseline.py died");
    }
    Json answer = Json::parse(line);
    if (answer.contains("error")) {
      throw Error("baseline.py failed: " + answer["error"].get<std::string>());
    }
    return answer;
  }

  double run(const Call& call) override {
    Json request{{"cold", call.cache == CacheState::cold}, {"scalars", Json::object()}};
    for (const Scalar& scalar : scalars_) {
      const double value = call.scalars.at(scalar.name);
      request["scalars"][scalar.name] =
          is_floating(scalar.type) ? Json(value) : Json(static_cast<std::int64_t>(value));
    }
    std::vector<Descriptor> files;
    for (const Operand& operand : call.operands) {
      Buffer& buffer = *operand.span.buffer;
      SharedBuffer shared = device_.share(buffer).value();
      files.push_back(std::move(shared.file));
      request["tensors"].push_back({{"name", operand.name},
                                    {"type", operand.span.type},
                                    {"shape", operand.extents},
                                    {"output", operand.output},
                                    {"buffer", shared.serial},
                                    {"buffer_bytes", buffer.bytes()},
                                    {"offset", operand.span.offset}});
    }
    send_with_descriptors(channel_.get(), to_text(request) + '\n', files);
    return receive().at("ms");
  }

 private:
  Device& device_;
  std::vector<Scalar> scalars_;
  ScratchFolder folder_;
  Descriptor channel_;
  std::optional<Process> bridge_;
};

}  // namespace

std::unique_ptr<Program> start_torch_reference(Device&, const Problem&, const WorkerLimits&) {
  throw Error("reference.py is not supported");
}

std::vector<Baseline> start_torch_baselines(Device& device, const Problem& problem,
                                            const WorkerLimits& limits) {
  std::vector<Baseline> baselines;
  if (!problem.files.contains("baseline.py") || !find_program(limits.python)) return baselines;
  auto program = std::make_unique<TorchBaseline>(device, problem, limits.python);
  const Json greeting = program->receive();
  if (greeting.contains("name")) baselines.push_back({greeting["name"], std::move(program)});
  return baselines;
}

}  // namespace kevo::gpu
