#include "gpu/torch/torch_programs.hpp"

#include "evo/types/json.hpp"
#include "gpu/torch/bridge.hpp"
#include "util/json_codec.hpp"

namespace kevo::gpu {
namespace {

/// A writable tensor that Python got as a copy, because its device shares no buffers.
struct CopiedSpan {
  Span span;
  Descriptor file;
};

/// One of the problem's Python functions: "reference", "eager" or "compiled".
class TorchProgram : public Program {
 public:
  TorchProgram(Device& device, const Problem& problem, std::shared_ptr<TorchBridge> bridge,
               std::string function, std::string subject)
      : device_(device),
        scalars_(problem.scalars),
        bridge_(std::move(bridge)),
        function_(std::move(function)),
        subject_(std::move(subject)) {}

  /// The process may live on for the reference, and must not keep the device's memory.
  ~TorchProgram() override {
    try {
      if (holds_memory_ && bridge_->is_running()) bridge_->ask(subject_, {{"do", "release"}});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it ended, which does as well
    }
  }
  TorchProgram(const TorchProgram&) = delete;
  TorchProgram& operator=(const TorchProgram&) = delete;

  double run(const Call& call) override { return perform({&call, 1}, false); }
  double run_batch(std::span<const Call> calls) override { return perform(calls, true); }
  std::string version() override {
    return bridge_->ask(subject_, {{"do", "version"}}).at("version");
  }

 private:
  double perform(std::span<const Call> calls, bool batched) {
    std::vector<CopiedSpan> copies;
    for (const Call& call : calls) stage(call, copies);
    const Json answer = bridge_->ask(subject_, {{"do", "run"},
                                                {"function", function_},
                                                {"batched", batched},
                                                {"timed", batched || calls[0].timed},
                                                {"cold", calls[0].cache == CacheState::cold}});
    holds_memory_ = function_ != "reference";
    for (const auto& [span, file] : copies) {
      const std::string content = read_file(file.path());
      device_.write(*span.buffer, span.offset,
                    std::string_view(content).substr(span.offset, span.bytes()));
    }
    return answer.at("ms");
  }

  void stage(const Call& call, std::vector<CopiedSpan>& copies) {
    Json request{{"do", "stage"}, {"tensors", Json::array()}, {"scalars", scalar_values(call)}};
    std::vector<Descriptor> files;
    std::vector<std::pair<Span, std::size_t>> to_copy_back;
    for (const Operand& operand : call.operands) {
      Buffer& buffer = *operand.span.buffer;
      std::optional<SharedBuffer> shared = device_.share(buffer);
      if (!shared && operand.writable) to_copy_back.emplace_back(operand.span, files.size());
      files.push_back(shared ? std::move(shared->file)
                             : memory_file(device_.read(buffer, 0, buffer.bytes())));
      request["tensors"].push_back({{"name", operand.name},
                                    {"type", operand.span.type},
                                    {"shape", operand.extents},
                                    {"strides", operand.strides},
                                    {"output", operand.output},
                                    {"writable", operand.writable},
                                    {"buffer", shared ? Json(shared->serial) : Json()},
                                    {"buffer_bytes", buffer.bytes()},
                                    {"offset", operand.span.offset},
                                    {"bytes", operand.span.bytes()}});
    }
    bridge_->ask(subject_, request, files);
    for (const auto& [span, place] : to_copy_back) {
      copies.push_back({span, std::move(files[place])});
    }
  }

  /// Each as a kernel finds it in Args.
  Json scalar_values(const Call& call) const {
    Json values = Json::object();
    for (const Scalar& scalar : scalars_) {
      const double value = call.scalars.at(scalar.name);
      values[scalar.name] = is_floating(scalar.type) ? Json(round_to(scalar.type, value))
                                                     : Json(static_cast<std::int64_t>(value));
    }
    return values;
  }

  Device& device_;
  std::vector<Scalar> scalars_;
  std::shared_ptr<TorchBridge> bridge_;
  std::string function_;
  std::string subject_;
  bool holds_memory_ = false;
};

}  // namespace

std::unique_ptr<Program> start_torch_reference(Device& device, const Problem& problem,
                                               const WorkerLimits& limits) {
  return std::make_unique<TorchProgram>(device, problem, TorchBridge::of(problem, limits),
                                        "reference", "reference.py");
}

std::vector<Baseline> start_torch_baselines(Device& device, const Problem& problem,
                                            const WorkerLimits& limits) {
  std::vector<Baseline> baselines;
  if (!problem.files.contains("baseline.py")) return baselines;
  const auto bridge = TorchBridge::of(problem, limits);
  if (bridge->start().has_value()) return baselines;

  const Json names = bridge->ask("baseline.py", {{"do", "name"}});
  const auto add = [&](const std::string& function, const std::string& subject) {
    baselines.push_back({names.at(function), std::make_unique<TorchProgram>(device, problem, bridge,
                                                                            function, subject)});
  };
  add("eager", "baseline.py");
  if (problem.baseline.compile) add("compiled", "torch.compile");
  return baselines;
}

}  // namespace kevo::gpu
