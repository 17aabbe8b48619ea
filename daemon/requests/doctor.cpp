#include <algorithm>

#include "daemon/doctor/examinations.hpp"
#include "daemon/requests/handlers.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

using doctor::Findings;

bool needs_gpu(Context& context) {
  return std::ranges::count(context.config.judge.workers, Target::cuda, &WorkerGroup::target) > 0 ||
         std::ranges::any_of(context.journal().problems(), [](const auto& entry) {
           return entry.second.problem->target == Target::cuda;
         });
}

Json view_of(const Findings& findings) {
  Json view = Json::array();
  for (const auto& [check, outcome, detail] : findings) {
    view.push_back({{"check", check}, {"outcome", outcome}, {"detail", detail}});
  }
  return view;
}

Findings all_but_the_gpu(Evaluator& cpu, const Config& config, const Folders& folders) {
  Findings findings{doctor::examine_sandbox(cpu), doctor::examine_disk(folders.state)};
  for (const ModelSettings& model : config.models) findings.push_back(doctor::examine_model(model));
  if (config.models.empty()) {
    findings.push_back({"models", doctor::Grade::warning,
                        "with none, the search only tunes knobs. Add one to " +
                            folders.config_file().string() + ", or use `kevo run --model NAME`"});
  }
  return findings;
}

}  // namespace

void examine(Context& context, const Json& /*request*/, const Caller& caller) {
  const auto examine_the_rest = [&context, caller](const Findings& of_gpu) {
    context.scheduler.judges().start(
        Target::cpu, Work::request,
        [config = context.config, folders = context.folders, caller,
         findings = of_gpu](Evaluator& cpu) mutable -> Task {
          std::ranges::move(all_but_the_gpu(cpu, config, folders), std::back_inserter(findings));
          return [caller, findings] { caller.answer(view_of(findings)); };
        });
  };
  context.scheduler.judges().start(
      Target::cuda, Work::request,
      [settings = context.config.judge, programs = context.folders.programs,
       needed = needs_gpu(context), examine_the_rest](Evaluator& cuda) -> Task {
        return std::bind_front(examine_the_rest,
                               doctor::examine_gpu(cuda, settings, programs, needed));
      });
}

}  // namespace kevo::requests
