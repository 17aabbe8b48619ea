#include "gpu/contract/export.hpp"

#include <algorithm>

#include "daemon/requests/views.hpp"
#include "evo/vocabulary/json_codec.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_ancestors = 1000;

/// Along first parents, oldest first.
std::vector<Idea> ideas_behind(const Archive& archive, const Kernel& kernel) {
  std::vector<Idea> ideas;
  std::optional<Kernel> at = kernel;
  for (std::size_t steps = 0; at && steps < max_ancestors; ++steps) {
    if (!at->idea.empty() && std::ranges::count(ideas, at->idea, &Idea::id) == 0) {
      if (auto idea = archive.idea(at->idea)) ideas.push_back(std::move(*idea));
    }
    at = at->parents.empty() ? std::nullopt : archive.kernel(at->parents[0]);
  }
  std::ranges::reverse(ideas);
  return ideas;
}

Json export_champion(Context& context, const Json& request) {
  const Archive& archive = context.archive();
  const AddedProblem& added = context.catalogue.added(request.at("problem"));
  const Json view = champion_view(archive, added);
  if (view.is_null()) throw no_champion(added.record.name);

  const Kernel kernel = archive.kernel(view.at("id")).value();
  const Champion champion{
      .kernel = kernel,
      .confirmation = archive.confirmation(added.record.context, kernel.id).value(),
      .environment = added.record.assessment.environment,
      .ideas = ideas_behind(archive, kernel)};
  return {{"best", view}, {"files", export_files(*added.problem, champion)}};
}

}  // namespace

Handlers export_handlers() {
  return {{"export", at_once<export_champion>}};
}

}  // namespace kevo::requests
