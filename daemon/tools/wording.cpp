#include "daemon/tools/wording.hpp"

#include <fmt/format.h>

#include "daemon/protocol/format.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

std::string interval_text(const Interval& ratio) {
  return fmt::format("{:.3f}x ({:.3f} to {:.3f})", ratio.value, ratio.low, ratio.high);
}

std::string comparisons(const Call& call, const Kernel& kernel, double time_ms) {
  const Validation& validation = call.added().record.validation;
  const Id parent = kernel.parents.empty() ? Id() : kernel.parents[0];
  std::string text;
  const auto add = [&](const std::string& rival, double rival_ms) {
    if (rival_ms <= 0) return;
    text += fmt::format("- {:.3g}x as fast as {}, at {}\n", rival_ms / time_ms, rival,
                        time_text(rival_ms));
  };
  add("its parent " + short_id(parent), call.time_ms(parent));
  if (call.by.parent != parent && call.by.parent != kernel.id) {
    add("the kernel that you began with", call.time_ms(call.by.parent));
  }
  const double best_ms = call.store().search().best_ms(call.problem);
  if (best_ms < time_ms) {
    add("the fastest so far", best_ms);
  } else {
    text += "- the fastest so far\n";
  }
  add("the baseline, " + validation.baseline, validation.baseline_ms);
  return text;
}

}  // namespace

std::string kernel_name(const Id& id, const Candidate& candidate) {
  const std::string knobs = shortened(describe(candidate.knobs), 400);
  return "Kernel " + short_id(id) + (knobs.empty() ? "" : " (" + knobs + ")");
}

std::string failure_text(const std::string& subject, const Judgement& judgement) {
  return fmt::format("{}: {}.\n{}\n", subject, name_of(judgement.verdict),
                     shortened(judgement.feedback, 6000));
}

std::string verdict_text(const Call& call, const Kernel& kernel) {
  const std::string name = kernel_name(kernel.id, kernel.candidate);
  const std::optional<Judgement> judgement = call.verdict(kernel.id);
  if (!judgement) return name + " has not been judged yet.\n";
  if (!judgement->measurement) return failure_text(name, *judgement);
  const Measurement& measured = *judgement->measurement;
  std::string text = fmt::format("{}: ok, {} in its screening, which has a few percent of noise.\n",
                                 name, time_text(measured.time_ms));
  text += comparisons(call, kernel, measured.time_ms);
  if (!judgement->duplicate_of.empty()) {
    text += fmt::format("Its machine code is that of {}, whose verdict this is.\n",
                        short_id(judgement->duplicate_of));
  }
  const std::vector<double>& times = measured.case_times_ms;
  for (std::size_t i = 0; times.size() > 1 && i < times.size(); ++i) {
    text +=
        fmt::format("Case {}: {}.{}", i, time_text(times[i]), i + 1 < times.size() ? ' ' : '\n');
  }
  return text + measured.digest + '\n';
}

std::string confirmation_text(const Call& call, const Id& kernel) {
  const auto standings = call.store().standings(call.problem);
  const Evidence* evidence = standings->confirmed(kernel);
  if (evidence == nullptr) return {};
  const Confirmation& race = *evidence->confirmation;
  std::string text = fmt::format("Confirmed: {}, {} as fast as {}", time_text(race.time_ms.value),
                                 interval_text(race.speedup), race.baseline);
  if (race.gain) {
    text +=
        fmt::format(", and {} as fast as {}", interval_text(*race.gain), short_id(evidence->rival));
  }
  return text + ".\n";
}

}  // namespace kevo::tools
