#include "gpu/judge/judge.hpp"

#include "gpu/judge/confirmation.hpp"
#include "gpu/judge/screening.hpp"
#include "gpu/judge/validation.hpp"
#include "gpu/protocol/serve.hpp"
#include "util/error.hpp"

namespace kevo::gpu {
namespace {

/// So that selection cannot fit the kernels to one set of inputs.
constexpr int kernels_for_each_seed = 200;

Judgement run_for_tool(Device& device, const ToolRun& order, const WorkerLimits& limits) {
  InputMaker inputs(device, order.problem, order.inputs, limits);
  const std::unique_ptr<Program> kernel = device.load(order.kernel, limits);
  for (const Case& values : order.cases) {
    Operands operands(device, order.problem, inputs, values.dims, false);
    operands.stage(plain_set(order.problem, values, fresh_seed()), 1);
    kernel->run(operands.next_call(limits.sanitizer_seconds, false));
  }
  return {.verdict = Verdict::ok};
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
  if (std::holds_alternative<DescribeDevice>(request.body)) {
    response.body = device_.describe();
  } else if (const auto* measuring = std::get_if<Measure>(&request.body)) {
    if (measured_with_seed_ >= kernels_for_each_seed) forget();
    if (measuring->by_version && !holds(measuring->compiled)) return {.body = ProblemUnknown{}};
    response.body = verdict_of([&] { return measure(*measuring, limits); });
  } else if (const auto* validating = std::get_if<Validate>(&request.body)) {
    const CompiledProblem& compiled = validating->compiled;
    response.body = validating->versions_only ? list_baselines(device_, compiled, limits)
                                              : validate(device_, verifier_for(compiled, limits),
                                                         compiled, limits, seed_);
  } else if (const auto* confirming = std::get_if<Confirm>(&request.body)) {
    forget();
    response.body = confirm(device_, *confirming, limits, seed_);
  } else if (const auto* auditing = std::get_if<Audit>(&request.body)) {
    forget();
    response.body = verdict_of([&] { return audit(device_, *auditing, limits, seed_); });
  } else if (const auto* checking = std::get_if<CheckExport>(&request.body)) {
    forget();
    response.body = check_export(device_, *checking, limits, seed_);
  } else if (const auto* racing = std::get_if<Race>(&request.body)) {
    response.body = race(verifier_for(racing->compiled, limits), *racing, seed_);
  } else if (const auto* watched = std::get_if<ToolRun>(&request.body)) {
    response.body = verdict_of([&] { return run_for_tool(device_, *watched, limits); });
    response.retiring = true;  // the watching tool reports when its program exits
  } else {
    throw Error("a device worker does not compile");
  }
  record_seed(response, seed_);
  if (!device_.is_usable()) response.retiring = true;
  return response;
}

Judgement Judge::measure(const Measure& order, const WorkerLimits& limits) {
  ++measured_with_seed_;
  Verifier& verifier = verifier_for(order.compiled, limits);
  ProgramUnderTest tested{device_.load(order.kernel, limits)};
  return screen(verifier, tested, order, seed_);
}

bool Judge::holds(const CompiledProblem& compiled) const {
  return verifier_ && verifier_->problem().version == compiled.problem.version;
}

Verifier& Judge::verifier_for(const CompiledProblem& compiled, const WorkerLimits& limits) {
  if (!holds(compiled)) verifier_.emplace(device_, truths_, compiled, limits);
  return *verifier_;
}

void Judge::forget() {
  verifier_.reset();
  truths_.shrink_to(0);
  seed_ = fresh_seed();
  measured_with_seed_ = 0;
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
