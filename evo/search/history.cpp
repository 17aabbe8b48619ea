#include "evo/search/history.hpp"

#include <algorithm>
#include <set>

#include "evo/search/idea_similarity.hpp"
#include "evo/search/parameters.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr int max_ancestors = 32;
constexpr std::size_t max_lesson_length = 600;
constexpr std::size_t max_learned_length = 2000;

}  // namespace

bool History::has_seen(std::string_view idea_text) const {
  const auto is_same = [&](const Idea& idea) { return is_rewording(idea.text, idea_text); };
  return std::ranges::any_of(applied, is_same) || std::ranges::any_of(tried, is_same);
}

History history_of(const Kernel& kernel, const ProblemSearch& search,
                   const ArchiveReader& archive) {
  History history;
  std::set<Id> sources;
  std::set<Id> applied;
  std::optional<Kernel> ancestor = kernel;
  for (int depth = 0; ancestor && depth < max_ancestors; ++depth) {
    sources.insert(source_id(*ancestor));
    if (!ancestor->idea.empty() && applied.insert(ancestor->idea).second) {
      if (auto idea = archive.idea(ancestor->idea)) history.applied.push_back(std::move(*idea));
    }
    ancestor = ancestor->parents.empty() ? std::nullopt : archive.kernel(ancestor->parents.front());
  }
  const Id own_source = source_id(kernel);
  for (auto trial = search.trials.rbegin(); trial != search.trials.rend(); ++trial) {
    if (!sources.contains(trial->source) || applied.contains(trial->idea)) continue;
    std::optional<Idea> idea = archive.idea(trial->idea);
    // What worked on another branch of the family is still new to this one.
    if (idea && (trial->source == own_source || !has_worked(*idea))) {
      history.tried.push_back(std::move(*idea));
    }
  }
  return history;
}

void add_lesson(Idea& idea, std::string_view text) {
  const std::string lesson = replace_all(shortened(trim(text), max_lesson_length), "\n", " ");
  if (idea.learned.find(lesson) != std::string::npos) return;
  idea.learned += (idea.learned.empty() ? "" : "\n") + lesson;
  while (idea.learned.size() > max_learned_length &&
         contains(std::string_view(idea.learned), "\n")) {
    idea.learned.erase(0, idea.learned.find('\n') + 1);
  }
}

bool has_worked(const Idea& idea) {
  return idea.gain.value_or(0) > search_parameters.working_gain;
}

}  // namespace kevo
