#include "evo/search/rejudging.hpp"

#include "evo/search/recent.hpp"

namespace kevo {
namespace {

constexpr int max_skipped = 512;
constexpr std::size_t max_awaited = 256;

}  // namespace

std::optional<Kernel> Rejudging::next(const std::string& problem, const Id& context,
                                      const std::vector<Id>& queued, const ArchiveReader& archive) {
  for (int skipped = 0; active; ++skipped) {
    const Id id = advance(problem, archive);
    if (id.empty() || contains(queued, id) || contains(awaited, id)) continue;
    const bool is_judged = archive.standing(context, id).has_value();
    if (is_judged && skipped < max_skipped) continue;
    std::optional<Kernel> kernel = archive.kernel(id);
    // An earlier reference defined an earlier problem, and is built in another way than a kernel.
    if (!kernel || kernel->origin == Origin::reference) continue;
    if (!is_judged && kernel->created >= began) continue;
    remember(awaited, id, max_awaited);
    return kernel;
  }
  return std::nullopt;
}

Id Rejudging::advance(const std::string& problem, const ArchiveReader& archive) {
  const Page page = contexts.empty() ? archive.newest_kernels(problem, 1, after)
                                     : archive.fastest_kernels(problem, contexts.front(), 1, after);
  after = page.next;
  if (after.empty()) {
    active = !contexts.empty();
    if (active) contexts.erase(contexts.begin());
  }
  return page.ids.empty() ? Id{} : page.ids.front();
}

}  // namespace kevo
