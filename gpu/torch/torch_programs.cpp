#include "gpu/torch/torch_programs.hpp"

#include <fmt/format.h>

#include <set>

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

/// One of the problem's Python functions: "reference", "inputs", or a baseline's settings.
class TorchProgram : public Program {
 public:
  TorchProgram(Device& device, const Problem& problem, std::shared_ptr<TorchBridge> bridge,
               Json function, std::string subject, std::string variant = {})
      : device_(device),
        scalars_(problem.scalars),
        precision_(problem.precision),
        bridge_(std::move(bridge)),
        function_(std::move(function)),
        subject_(std::move(subject)),
        variant_(std::move(variant)) {
    for (const auto* tensors : {&problem.inputs, &problem.outputs}) {
      for (const Tensor& tensor : *tensors) declared_[tensor.name] = tensor.type;
    }
  }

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

  /// Asks for work on the calls' tensors.
  Json ask(std::span<const Call> calls, const Json& request) {
    std::vector<CopiedSpan> copies;
    for (const Call& call : calls) stage(call, copies);
    Json answer = bridge_->ask(subject_, request);
    for (const auto& [span, file] : copies) {
      const std::string content = read_file(file.path());
      device_.write(*span.buffer, span.offset,
                    std::string_view(content).substr(span.offset, span.bytes()));
    }
    return answer;
  }

 private:
  double perform(std::span<const Call> calls, bool batched) {
    const Json answer = ask(calls, {{"do", "run"},
                                    {"function", function_},
                                    {"variant", variant_},
                                    {"precision", precision_},
                                    {"batched", batched},
                                    {"timed", batched || calls[0].timed},
                                    {"repeats", calls[0].repeats},
                                    {"cold", calls[0].cache == CacheState::cold}});
    holds_memory_ = function_ != "reference";
    return answer.at("ms");
  }

  void stage(const Call& call, std::vector<CopiedSpan>& copies) {
    Json request{{"do", "stage"},
                 {"tensors", Json::array()},
                 {"scalars", scalar_values(call)},
                 {"staging", call.staging}};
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
                                    {"declared", declared_.at(operand.name)},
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
  Precision precision_;
  std::map<std::string, ElementType> declared_;
  std::shared_ptr<TorchBridge> bridge_;
  Json function_;
  std::string subject_;
  std::string variant_;
  bool holds_memory_ = false;
};

/// `settings.name` is what errors call it. Only a listed baseline can be absent.
BaselineOrAbsence start_python_function(Device& device, const Problem& problem,
                                        const std::shared_ptr<TorchBridge>& bridge,
                                        const BaselineSettings& settings, bool is_listed) {
  Json others = Json::array();
  for (const BaselineSettings& listed : problem.baselines) {
    if (listed.file != settings.file) others.push_back(listed.file);
  }
  const Json function{
      {"file", settings.file}, {"function", settings.function}, {"mode", settings.mode}};
  const Json found = bridge->ask(settings.name, {{"do", "load"},
                                                 {"function", function},
                                                 {"name", is_listed ? Json(settings.name) : Json()},
                                                 {"others", others}});
  if (found.contains("missing")) return found["missing"].get<std::string>();
  return Baseline{
      .label = {.name = found.at("name").get<std::string>(),
                .version = found.at("version").get<std::string>()},
      .program = std::make_unique<TorchProgram>(device, problem, bridge, function, settings.name)};
}

class PythonInputs : public TorchGenerator {
 public:
  PythonInputs(Device& device, const Problem& problem, const WorkerLimits& limits)
      : problem_(problem),
        program_(device, problem, TorchBridge::of(problem, limits), "inputs", "inputs.py") {}

  bool rewrites(const std::string& input) override {
    if (!rewritten_) {
      Json names = Json::array();
      for (const Tensor& each : problem_.inputs) names.push_back(each.name);
      const Json request{
          {"do", "rewritten"}, {"inputs", names}, {"example", problem_.has_example()}};
      rewritten_ = program_.ask({}, request).at("inputs").get<std::set<std::string>>();
    }
    return rewritten_->contains(input);
  }

  void run(const std::string& function, const Call& call, const DimValues& dims,
           std::uint64_t seed) override {
    Json dynamic = Json::array();
    for (const Dim& dim : problem_.dims) {
      if (dim.is_dynamic()) dynamic.push_back(dim.name);
    }
    program_.ask({&call, 1}, {{"do", "generate"},
                              {"function", function},
                              {"dims", dims},
                              {"dynamic", dynamic},
                              {"seed", seed >> 33U},  // what every generator takes
                              {"timed", call.timed}});
  }

 private:
  const Problem& problem_;
  TorchProgram program_;
  std::optional<std::set<std::string>> rewritten_;
};

}  // namespace

std::unique_ptr<TorchGenerator> load_torch_generator(Device& device, const Problem& problem,
                                                     const WorkerLimits& limits) {
  if (!problem.files.contains("inputs.py")) return nullptr;
  return std::make_unique<PythonInputs>(device, problem, limits);
}

std::unique_ptr<Program> start_torch_reference(Device& device, const Problem& problem,
                                               const WorkerLimits& limits,
                                               const std::string& variant) {
  return std::make_unique<TorchProgram>(device, problem, TorchBridge::of(problem, limits),
                                        "reference", "reference.py", variant);
}

std::shared_ptr<TorchBridge> start_python_early(const Problem& problem,
                                                const WorkerLimits& limits) {
  if (!problem.files.contains("baseline.py")) return nullptr;
  auto bridge = TorchBridge::of(problem, limits);
  bridge->launch(problem.baseline.compile || problem.races_max_autotune());
  return bridge;
}

std::shared_ptr<TorchBridge> hold_python(const Problem& problem, const WorkerLimits& limits) {
  return TorchBridge::of(problem, limits);
}

std::vector<Baseline> start_torch_baselines(Device& device, const Problem& problem,
                                            const WorkerLimits& limits) {
  std::vector<Baseline> baselines;
  if (!problem.files.contains("baseline.py")) return baselines;
  const auto bridge = TorchBridge::of(problem, limits);
  if (bridge->is_absent()) return baselines;

  const auto add = [&](BaselineMode mode, const std::string& subject) {
    const BaselineSettings settings{.name = subject, .file = "baseline.py", .mode = mode};
    baselines.push_back(
        std::get<Baseline>(start_python_function(device, problem, bridge, settings, false)));
  };
  add(BaselineMode::eager, "baseline.py");
  if (problem.baseline.compile)
    add(BaselineMode::compile, "torch.compile (`compile` under [baseline])");
  if (problem.races_max_autotune()) {
    add(BaselineMode::max_autotune,
        "torch.compile (`max_autotune = false` under [baseline] leaves it out)");
    baselines.back().only_raced = true;
  }
  return baselines;
}

BaselineOrAbsence start_torch_baseline(Device& device, const Problem& problem,
                                       const BaselineSettings& listed, const WorkerLimits& limits) {
  const auto bridge = TorchBridge::of(problem, limits);
  if (bridge->is_absent()) {
    return fmt::format("{} has no PyTorch for the {} target", limits.python,
                       name_of(problem.target));
  }
  return start_python_function(device, problem, bridge, listed, true);
}

}  // namespace kevo::gpu
