// The Archive's filtered pages, its scans and its logs of events and interruptions.
#include <algorithm>

#include "store/archive.hpp"
#include "store/decode.hpp"
#include "store/indexes.hpp"
#include "store/keys.hpp"

namespace kevo {
namespace {

// What a page looks at, in a few milliseconds.
constexpr std::size_t max_rows = 10'000;
constexpr std::size_t max_look_ups = 500;

}  // namespace

Page Archive::newest_kernels(const std::string& problem, const KernelFilter& filter,
                             std::size_t limit, const std::string& after) const {
  Page page;
  std::size_t seen = 0;
  StandingsInUse in_use;
  if (limit == 0) return page;
  database_.scan(keys::summary(problem), after, [&](std::string_view key, std::string_view row) {
    const KernelSummary kernel = read_summary(problem, row, in_use);
    if (kernel.created < filter.since) return false;
    if (filter.passes(kernel)) page.ids.push_back(kernel.id);
    if (page.ids.size() == limit || ++seen == max_rows) page.next = key;
    return page.next.empty();
  });
  return page;
}

Page Archive::fastest_kernels(const std::string& problem, const Id& context, std::size_t limit,
                              const std::string& after) const {
  if (standings(problem, context)->revision() == 0) {
    return page(keys::fastest(problem, context), limit, after);
  }
  Page found{.next = after};
  do {
    Page more = fastest_kernels(problem, KernelFilter{.context = context}, limit - found.ids.size(),
                                found.next);
    found.ids.insert(found.ids.end(), more.ids.begin(), more.ids.end());
    found.next = more.next;
  } while (found.ids.size() < limit && !found.next.empty());
  return found;
}

Page Archive::fastest_kernels(const std::string& problem, const KernelFilter& filter,
                              std::size_t limit, const std::string& after) const {
  Page page;
  std::size_t seen = 0;
  StandingsInUse in_use;
  KernelFilter standing = filter;
  standing.verdict = Verdict::ok;
  if (limit == 0 || filter.verdict.value_or(Verdict::ok) != Verdict::ok) return page;
  const auto visit = [&](std::string_view key, std::string_view id) {
    const auto kernel = decode<Kernel>(database_.get(keys::kernel(Id(id))));
    const auto row = kernel ? database_.get(indexes::summary_key(*kernel)) : std::nullopt;
    if (standing.passes(read_summary(problem, row.value_or(""), in_use))) page.ids.emplace_back(id);
    if (page.ids.size() == limit || ++seen == max_look_ups) page.next = key;
    return page.next.empty();
  };
  database_.scan(keys::fastest(problem, filter.context), after, visit);
  return page;
}

void Archive::scan_kernels(const std::string& problem, Timestamp since,
                           const std::function<void(const KernelSummary&)>& visit) const {
  StandingsInUse in_use;
  database_.scan(keys::summary(problem), {}, [&](std::string_view /*key*/, std::string_view row) {
    const KernelSummary kernel = read_summary(problem, row, in_use);
    if (kernel.created >= since) visit(kernel);
    return kernel.created >= since;
  });
}

void Archive::scan_ideas(const std::string& problem,
                         const std::function<void(const Idea&)>& visit) const {
  database_.scan(keys::best_idea(problem), {}, [&](std::string_view /*key*/, std::string_view id) {
    if (const auto found = idea(Id(id))) visit(*found);
    return true;
  });
}

void Archive::scan_costs(const std::string& problem, Timestamp since,
                         const std::function<void(const ReplyCost&)>& visit) const {
  const std::string after = since > 0 ? keys::rising(since) : "";
  database_.scan(keys::cost(problem), after, [&](std::string_view /*key*/, std::string_view row) {
    visit(cost_from(row));
    return true;
  });
}

void Archive::log(const Event& event) try {
  const std::string place = keys::falling(event.when) + keys::falling(events_logged_++);
  database_.write({{keys::event(place + '/' + event.problem), to_text(event)}},
                  Database::Sync::later);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the scheduler reports a full disk
}

std::string Archive::events(const std::vector<std::string>& problems, const std::string& after,
                            const std::function<bool(Event)>& visit) const {
  std::string next;
  std::size_t seen = 0;
  database_.scan(keys::event(), after, [&](std::string_view key, std::string_view value) {
    const std::string_view problem = key.substr(key.find('/') + 1);
    const bool wanted = problem.empty() || std::ranges::count(problems, problem) > 0;
    if ((wanted && !visit(parse_record<Event>(value))) || ++seen == max_rows) next = key;
    return next.empty();
  });
  return next;
}

std::vector<Interruption> Archive::interruptions(Timestamp since, std::size_t limit) const {
  std::vector<Interruption> found;
  database_.scan(keys::interruption(), {}, [&](std::string_view /*key*/, std::string_view value) {
    auto interruption = parse_record<Interruption>(value);
    if (interruption.began < since || found.size() == limit) return false;
    found.push_back(std::move(interruption));
    return true;
  });
  return found;
}

void Archive::note(const Interruption& interruption) {
  const std::string place =
      keys::falling(interruption.began) + '/' + id_of({interruption.kind, interruption.subject});
  const std::scoped_lock lock(noting_);
  unwritten_notes_[keys::interruption(place)] = to_text(interruption);
  try {
    database_.write(unwritten_notes_);
    unwritten_notes_.clear();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): they go with the next note
  }
}

}  // namespace kevo
