#include "evo/search/search_state.hpp"

#include <fmt/format.h>

#include "util/error.hpp"

namespace kevo {

ProblemSearch* SearchState::entered(const std::string& problem) {
  return problems.contains(problem) ? &saved.problem_searches.at(problem).back() : nullptr;
}

ProblemSearch& SearchState::search_of(const std::string& problem) {
  ProblemSearch* found = entered(problem);
  if (found == nullptr) {
    throw Error(fmt::format("'{0}' is not being searched; run `kevo add {0}` first", problem));
  }
  return *found;
}

Kernel SearchState::kernel(const Id& id) const {
  std::optional<Kernel> found = archive.kernel(id);
  if (!found) throw Error(fmt::format("the archive lacks kernel {}; run `kevo verify`", id));
  return std::move(*found);
}

Kernel SearchState::parent(const Id& id) const {
  return id.empty() ? Kernel{.origin = Origin::reference} : kernel(id);
}

std::optional<Measurement> SearchState::measurement(const ProblemSearch& search,
                                                    const Id& kernel) const {
  if (kernel.empty()) return std::nullopt;
  const std::optional<Judgement> judgement = archive.standing(search.context, kernel);
  return judgement ? judgement->measurement : std::nullopt;
}

Bandit& SearchState::bandit_for(PromptKind role) {
  return saved.models[std::string(name_of(role))];
}

Id SearchState::new_id(const std::string& problem, Timestamp now) {
  return id_of({problem, std::to_string(now), std::to_string(saved.random.next())});
}

}  // namespace kevo
