// The Archive's reading of the evidence, and of what follows from it.
#include "store/archive.hpp"
#include "store/decode.hpp"
#include "store/keys.hpp"

namespace kevo {

std::vector<Evidence> Archive::screenings(const Id& context, const Id& kernel) const {
  std::vector<Evidence> found;
  for (int attempt = 0; found.empty() || found.back().failed(); ++attempt) {
    auto next = decode<Evidence>(database_.get(keys::screening(context, kernel, attempt)));
    if (!next) break;
    next->context = context;
    next->kernel = kernel;
    found.push_back(std::move(*next));
  }
  return found;
}

std::vector<Evidence> Archive::history(const std::string& problem, const Id& kernel) const {
  std::vector<Evidence> found;
  database_.scan(keys::history(problem), {}, [&](std::string_view key, std::string_view value) {
    if (key.ends_with(kernel)) found.push_back(parse_record<Evidence>(value));
    return true;
  });
  return found;
}

std::shared_ptr<const Standings> Archive::standings(const std::string& problem,
                                                    const Id& context) const {
  const std::scoped_lock lock(caching_);
  const std::uint64_t commits = history_commits_;
  const CachedStandings& known = standings_[context];
  if (known.standings && known.history_commits == commits) return known.standings;

  CachedStandings cached = known;
  cached.history_commits = commits;
  if (!cached.standings) {
    const auto record = decode<ProblemRecord>(database_.get(keys::context(problem, context)));
    if (!record) return std::make_shared<Standings>(Id(), context);
    cached.standings = std::make_shared<Standings>(record->version, context);
  }

  std::shared_ptr<Standings> updated;  // a copy, since other threads may be reading the old one
  database_.scan(keys::history(problem), cached.read_up_to, [&](auto key, auto value) {
    if (!updated) cached.standings = updated = std::make_shared<Standings>(*cached.standings);
    updated->apply(parse_record<Evidence>(value));
    cached.read_up_to = key;
    return true;
  });
  return (standings_[context] = std::move(cached)).standings;
}

std::optional<Judgement> Archive::standing(const Id& context, const Id& kernel) const {
  std::vector<Evidence> found = screenings(context, kernel);
  if (found.empty()) return std::nullopt;
  Evidence& latest = found.back();
  if (!latest.failed()) {
    auto objection = standings(latest.problem, context)->objection(kernel, latest.source);
    if (objection) return objection;
  }
  return std::move(latest.judgement);
}

KernelSummary Archive::read_summary(const std::string& problem, std::string_view row,
                                    StandingsInUse& in_use) const {
  KernelSummary kernel = summary_from(row);
  for (Standing& standing : kernel.standings) {
    if (standing.verdict != Verdict::ok) continue;
    auto& table = in_use[standing.context];
    if (!table) table = standings(problem, standing.context);
    if (table->revision() == 0) continue;  // nothing was ever overruled
    const std::optional<Judgement> objection = table->objection(kernel.id, kernel.source);
    if (!objection) continue;
    standing.verdict = objection->verdict;
    standing.family = objection->family;
    standing.time_ms = 0;
    standing.banned = !table->failures().contains(kernel.id);
  }
  return kernel;
}

Counters Archive::counters(const ProblemRecord& record) const {
  const auto stored = [&](const std::string& key) {
    return decode<Counters>(database_.get(key)).value_or(Counters{});
  };
  Counters counters = stored(keys::counters(record.name));
  counters += stored(keys::verdict_counts(record.name, record.context));

  const auto table = standings(record);
  counters.champions = std::ssize(table->promotions());
  for (const auto& [kernel, failure] : table->failures()) {
    const std::vector<Evidence> screened = screenings(record.context, kernel);
    if (screened.empty() || screened.back().failed()) continue;
    --counters.verdicts["ok"];
    ++counters.verdicts[std::string(name_of(failure.outcome()->verdict))];
  }
  return counters;
}

}  // namespace kevo
