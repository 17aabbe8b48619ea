// What came of the ideas, and why kernels were rejected.
#include <algorithm>
#include <cctype>
#include <map>

#include "daemon/protocol/format.hpp"
#include "daemon/reporting/report_builder.hpp"
#include "evo/search/history.hpp"
#include "evo/search/search.hpp"
#include "util/text.hpp"

namespace kevo::reporting {
namespace {

constexpr std::size_t max_helped = 6;
constexpr std::size_t max_failed = 3;
constexpr std::size_t max_causes = 5;
constexpr std::size_t max_cause_length = 160;
constexpr double clear_loss = 0.98;

/// Keeps the `most` with the highest `score`.
template <class Score>
void offer(api::IdeaGroup& group, const Idea& idea, std::size_t most, Score score) {
  ++group.count;
  const auto place = std::ranges::upper_bound(group.examples, score(idea), std::greater{}, score);
  if (place == group.examples.end() && group.examples.size() == most) return;
  group.examples.insert(place, idea);
  if (group.examples.size() > most) group.examples.pop_back();
}

std::string cause_of(const Judgement& judgement) {
  if (judgement.verdict == Verdict::wrong && !judgement.family.empty()) {
    return "caught by the input family " + judgement.family;
  }
  return first_error(judgement.reason, max_cause_length);
}

/// Messages that differ only in their numbers have one cause.
std::string without_digits(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isdigit(c) != 0; });
  return text;
}

}  // namespace

api::IdeaOutcomes idea_outcomes(const Archive& archive, const ProblemRecord& record,
                                Timestamp since) {
  // Until something overrules a screening, the stored gains hold, and save two look-ups each.
  const bool gains_hold =
      archive.contexts(record.name).size() == 1 && archive.standings(record)->revision() == 0;
  api::IdeaOutcomes outcomes;
  archive.scan_ideas(record.name, [&](Idea idea) {
    if (idea.created < since || idea.attempts == 0) return;
    if (!gains_hold || idea.parent_kernel.empty()) {
      idea = in_context(idea, archive, record.context, record.validation.baseline_ms);
    }
    if (has_worked(idea)) {
      offer(outcomes.helped, idea, max_helped, [](const Idea& one) { return *one.gain; });
    } else if (idea.gain.value_or(1) < clear_loss) {
      offer(outcomes.slower, idea, max_failed, [](const Idea& one) { return -*one.gain; });
    } else if (!idea.gain && idea.best_kernel.empty() && idea.failures > 0) {
      offer(outcomes.rejected, idea, max_failed, [](const Idea& one) { return one.failures; });
    } else if (!idea.parent_kernel.empty()) {
      ++outcomes.no_effect;
    }
  });
  return outcomes;
}

std::vector<api::Cause> causes_of(const Archive& archive, const Id& context,
                                  std::span<const Id> kernels) {
  std::map<std::string, api::Cause> by_text;
  for (const Id& kernel : kernels) {
    const std::string text = cause_of(archive.standing(context, kernel).value());
    ++by_text.try_emplace(without_digits(text), api::Cause{text, 0, kernel}).first->second.count;
  }
  std::vector<api::Cause> causes;
  causes.reserve(by_text.size());
  for (auto& [text, cause] : by_text) causes.push_back(std::move(cause));
  std::ranges::stable_sort(causes, std::greater{}, &api::Cause::count);
  causes.resize(std::min(causes.size(), max_causes));
  return causes;
}

}  // namespace kevo::reporting
