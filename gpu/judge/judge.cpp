#include "gpu/judge/judge.hpp"

#include "gpu/judge/confirmation.hpp"
#include "gpu/judge/screening.hpp"
#include "gpu/judge/validation.hpp"
#include "gpu/protocol/serve.hpp"
#include "gpu/torch/torch_programs.hpp"
#include "util/error.hpp"

namespace kevo::gpu {
namespace {

/// So that selection cannot fit the kernels to one set of inputs.
constexpr int kernels_for_each_seed = 200;
constexpr int max_kept_problems = 8;

const Id& version_of(const Verifier& verifier) {
  return verifier.problem().version;
}

Judgement run_for_tool(Device& device, const ToolRun& order, const WorkerLimits& limits,
                       double seconds, std::string* printed = nullptr) {
  InputMaker inputs(device, order.problem, order.inputs, limits);
  const std::unique_ptr<Program> kernel = device.load(order.kernel, limits);
  for (const Case& values : order.cases) {
    Operands operands(device, order.problem, inputs, values.dims, false);
    operands.stage(plain_set(order.problem, values, fresh_seed()), 1);
    Call call = operands.next_call(seconds, false);
    call.printed = printed;
    const auto held = order.is_profiled ? device.lock.for_timing() : device.lock.for_verifying();
    kernel->run(call);
  }
  return {.verdict = Verdict::ok};
}

ToolOutput run_experiment(Device& device, const ToolRun& order, const WorkerLimits& limits) {
  ToolOutput output;
  output.trouble = verdict_of([&] {
                     return run_for_tool(device, order, limits, limits.run_seconds, &output.text);
                   }).feedback;
  return output;
}

void record_seed(Response& response, std::uint64_t seed) {
  if (auto* judgement = std::get_if<Judgement>(&response.body)) judgement->seed = seed;
  if (auto* confirmation = std::get_if<Confirmation>(&response.body)) {
    confirmation->judgement.seed = seed;
    if (confirmation->champion_failure) confirmation->champion_failure->seed = seed;
  }
}

}  // namespace

Response Judge::answer(const Request& request) {
  const WorkerLimits& limits = request.limits;
  Response response;
  std::optional<std::uint64_t> audit_seed;
  if (std::holds_alternative<DescribeDevice>(request.body)) {
    response.body = device_.describe();
  } else if (const auto* measuring = std::get_if<Measure>(&request.body)) {
    if (measured_with_seed_ >= kernels_for_each_seed) reseed();
    if (measuring->by_version && !holds(measuring->compiled)) return {.body = ProblemUnknown{}};
    response.body = verdict_of([&] { return measure(*measuring, limits); });
  } else if (const auto* validating = std::get_if<Validate>(&request.body)) {
    const CompiledProblem& compiled = validating->compiled;
    python_ = hold_python(compiled.problem, limits);
    response.body = validating->versions_only ? list_baselines(device_, compiled, limits)
                                              : validate(device_, verifier_for(compiled, limits),
                                                         compiled, limits, seed_);
  } else if (const auto* confirming = std::get_if<Confirm>(&request.body)) {
    forget();
    python_ = start_python_early(confirming->compiled.problem, limits);
    response.body = confirm(device_, *confirming, limits, seed_);
  } else if (const auto* auditing = std::get_if<Audit>(&request.body)) {
    audit_seed = fresh_seed();
    Verifier& verifier = verifier_for(auditing->compiled, limits);
    response.body =
        verdict_of([&] { return audit(device_, verifier, *auditing, limits, *audit_seed); });
  } else if (const auto* checking = std::get_if<CheckExport>(&request.body)) {
    forget();
    response.body = check_export(device_, *checking, limits, seed_);
  } else if (const auto* racing = std::get_if<Race>(&request.body)) {
    response.body = race(verifier_for(racing->compiled, limits), *racing, seed_);
  } else if (const auto* watched = std::get_if<ToolRun>(&request.body)) {
    response.body = verdict_of(
        [&] { return run_for_tool(device_, *watched, limits, limits.sanitizer_seconds); });
    response.retiring = true;  // the watching tool reports when its program exits
  } else if (const auto* trying = std::get_if<Experiment>(&request.body)) {
    make_room();
    response.body = run_experiment(device_, trying->run, limits);
  } else if (const auto* profiling = std::get_if<Profile>(&request.body)) {
    make_room();
    response.body = device_.profile_in_full(profiling->run, limits);
  } else {
    throw Error("a device worker does not compile");
  }
  record_seed(response, audit_seed.value_or(seed_));
  if (!device_.is_usable()) response.retiring = true;
  return response;
}

Judgement Judge::measure(const Measure& order, const WorkerLimits& limits) {
  ++measured_with_seed_;
  Verifier& verifier = verifier_for(order.compiled, limits);
  ProgramUnderTest tested{device_.load(order.kernel, limits)};
  return (order.only_case ? screen_case : screen)(verifier, tested, order, seed_);
}

bool Judge::holds(const CompiledProblem& compiled) const {
  return std::ranges::count(verifiers_, compiled.problem.version, version_of) != 0;
}

Verifier& Judge::verifier_for(const CompiledProblem& compiled, const WorkerLimits& limits) {
  const auto found = std::ranges::find(verifiers_, compiled.problem.version, version_of);
  if (!verifiers_.empty() && found != verifiers_.begin()) verifiers_.front().release_operands();
  if (found == verifiers_.end()) {
    verifiers_.emplace_front(device_, truths_, compiled, limits);
  } else {
    verifiers_.splice(verifiers_.begin(), verifiers_, found);
  }
  Verifier& latest = verifiers_.front();
  std::int64_t idle_bytes = 0;
  auto end = std::next(verifiers_.begin());
  for (int kept = 1; end != verifiers_.end() && kept < max_kept_problems; ++end, ++kept) {
    if (idle_bytes + end->idle_bytes() > latest.spare_bytes() / 3) break;
    idle_bytes += end->idle_bytes();
  }
  verifiers_.erase(end, verifiers_.end());
  latest.set_aside(idle_bytes);
  return latest;
}

void Judge::reseed() {
  for (Verifier& verifier : verifiers_) verifier.forget_results();
  truths_.shrink_to(0);
  seed_ = fresh_seed();
  measured_with_seed_ = 0;
}

void Judge::make_room() {
  if (!verifiers_.empty()) verifiers_.front().release_operands();
}

void Judge::forget() {
  verifiers_.clear();
  reseed();
}

int serve_as_judge(std::unique_ptr<Device> (*open_device)()) {
  std::unique_ptr<Device> device;
  std::optional<Judge> judge;
  return serve([&](const Request& request) {
    if (!judge) judge.emplace(*(device = open_device()));
    return judge->answer(request);
  });
}

}  // namespace kevo::gpu
