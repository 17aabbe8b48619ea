#include "store/bundle/packing.hpp"

#include <algorithm>
#include <set>

#include "evo/problem/used_files.hpp"
#include "evo/types/given_data.hpp"
#include "store/links.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

/// Oldest first, and for each problem by itself.
std::vector<Id> every_record(const Archive& archive, const std::string& problem) {
  std::vector<std::pair<Timestamp, Id>> dated;
  archive.scan_kernels(problem, 0, [&](const auto& k) { dated.emplace_back(k.created, k.id); });
  archive.scan_ideas(problem, [&](const Idea& idea) { dated.emplace_back(idea.created, idea.id); });
  archive.scan_costs(problem, 0, [&](const auto& c) { dated.emplace_back(c.created, c.prompt); });
  std::ranges::sort(dated);
  std::vector<Id> ids;
  ids.reserve(dated.size());
  for (auto& [created, id] : dated) ids.push_back(std::move(id));
  return ids;
}

std::string authorship_of(const Kernel& kernel, const Archive& archive) {
  if (!kernel.model.empty()) return "model-written";
  Kernel first = kernel;
  while (first.origin == Origin::tuner && !first.parents.empty()) {
    first = archive.kernel(first.parents[0]).value();
  }
  return first.origin == Origin::user ? "user-written" : std::string(name_of(first.origin));
}

bool is_aid(const BundledRecord& record) {
  if (const auto* idea = std::get_if<Idea>(&record)) return idea->origin == Origin::user;
  const auto* bundled = std::get_if<BundledKernel>(&record);
  return bundled != nullptr &&
         (bundled->kernel.origin == Origin::user || bundled->kernel.origin == Origin::seed);
}

class Packer {
 public:
  Packer(const Archive& archive, const ProblemRecord& record, Bundle& bundle)
      : archive_(archive), record_(record), bundle_(bundle), contexts_{record} {
    for (ProblemRecord& other : archive.contexts(record.name)) {
      if (other.context != record.context) contexts_.push_back(std::move(other));
    }
  }

  /// Adds the record after all that it comes from. A lineage can be too long for the call stack.
  void add(const Id& root) {
    std::vector<std::pair<BundledRecord, std::vector<Id>>> path;
    const auto enter = [&](const Id& id) {
      if (!entered_.insert(id).second) return;
      if (auto record = find(id)) path.emplace_back(*record, links_of(*record));
    };
    for (enter(root); !path.empty();) {
      std::vector<Id>& links = path.back().second;
      if (links.empty()) {
        append(std::move(path.back().first));
        path.pop_back();
      } else {
        const Id next = links.front();
        links.erase(links.begin());
        enter(next);
      }
    }
  }

  std::vector<BundledRecord> records;

 private:
  /// An idea that was carried here from another problem leaves its parents behind.
  std::optional<BundledRecord> find(const Id& id) {
    if (auto kernel = archive_.kernel(id); kernel && kernel->problem == record_.name) {
      kernel->candidate.source = bundle_.add_text(kernel->candidate.source);
      return with_outcome(std::move(*kernel));
    }
    if (auto idea = archive_.idea(id); idea && idea->problem == record_.name) return *idea;
    auto prompt = archive_.prompt(id);
    if (!prompt || prompt->problem != record_.name) return std::nullopt;
    prompt->stable = bundle_.add_text(prompt->stable);
    prompt->request = bundle_.add_text(prompt->request);
    auto reply = archive_.reply(id);
    if (reply) reply->text = bundle_.add_text(reply->text);
    std::vector<Reply> turns = archive_.turns(id);
    // Signed reasoning is large, and of use only to the account that paid for it.
    for (Reply& turn : turns) turn.native.clear();
    return BundledPrompt{*prompt, reply, std::move(turns)};
  }

  BundledKernel with_outcome(Kernel kernel) const {
    BundledKernel bundled{.kernel = std::move(kernel)};
    for (const ProblemRecord& where : contexts_) {
      const auto judgement = archive_.standing(where.context, bundled.kernel.id);
      if (!judgement || (bundled.verdict && judgement->verdict != Verdict::ok)) continue;
      bundled.architecture = where.validation.environment.architecture;
      bundled.verdict = judgement->verdict;
      if (!judgement->measurement) continue;
      bundled.time_ms = judgement->measurement->time_ms;
      break;
    }
    return bundled;
  }

  void append(BundledRecord record) {
    visit_links(record, [&](Id& link) { link = ids_.contains(link) ? ids_[link] : Id(); });
    const Id id = record_id(record);
    const auto mix = [&](auto& part) {
      if (!archive_.loaded_from(id)) part.id = mixed_id(id, part.problem, part.created);
    };
    if (auto* idea = std::get_if<Idea>(&record)) {
      mix(*idea);
      idea->lineage.clear();
    } else if (auto* bundled = std::get_if<BundledPrompt>(&record)) {
      mix(bundled->prompt);
      if (bundled->reply) bundled->reply->prompt = bundled->prompt.id;
      for (Reply& turn : bundled->turns) turn.prompt = bundled->prompt.id;
    }
    ids_[id] = record_id(record);
    records.push_back(std::move(record));
  }

  const Archive& archive_;
  const ProblemRecord& record_;
  Bundle& bundle_;
  std::vector<ProblemRecord> contexts_;  ///< The present one first.
  std::set<Id> entered_;
  std::map<Id, Id> ids_;  ///< In the bundle, by those in the archive.
};

std::optional<BundledChampion> champion_of(const Archive& archive, const ProblemRecord& record) {
  const auto standings = archive.standings(record);
  if (standings->champion().empty()) return std::nullopt;
  const Kernel kernel = archive.kernel(standings->champion()).value();
  const Confirmation confirmation = standings->confirmation(kernel.id).value();
  return BundledChampion{.kernel = kernel.id,
                         .authorship = authorship_of(kernel, archive),
                         .device = record.validation.environment.device,
                         .architecture = record.validation.environment.architecture,
                         .time_ms = confirmation.time_ms,
                         .baseline = confirmation.baseline,
                         .baseline_ms = confirmation.baseline_ms,
                         .speedup = confirmation.speedup};
}

BundledProblem heading_of(const Archive& archive, const ProblemRecord& record, Bundle& bundle) {
  const Problem problem = archive.problem(record.name, record.version).value();
  BundledProblem heading{.name = record.name,
                         .version = record.version,
                         .target = problem.target,
                         .champion = champion_of(archive, record)};
  if (!record.built_in) {
    for (const Files& files : {used_files(problem), data_files(problem)}) {
      for (const auto& [path, text] : files) heading.files[path] = bundle.add_text(text);
    }
  }
  archive.scan_costs(record.name, 0, [&](const ReplyCost& cost) {
    if (cost.ending != Ending::failed) ++heading.replies;
  });
  return heading;
}

}  // namespace

Bundle pack(const Archive& archive, const std::vector<std::string>& problems, BundleScope scope,
            const std::stop_token& stop) {
  Bundle bundle;
  for (const ProblemRecord& record : archive.problems()) {
    if (std::ranges::count(problems, record.name) == 0) continue;
    BundledProblem problem = heading_of(archive, record, bundle);
    Packer packer(archive, record, bundle);
    if (problem.champion) {
      packer.add(problem.champion->kernel);
      problem.champion->aided = std::ranges::any_of(packer.records, is_aid);
    }
    if (scope == BundleScope::everything) {
      for (const Id& id : every_record(archive, record.name)) {
        if (stop.stop_requested()) throw Error("kevod is stopping");
        packer.add(id);
      }
    }
    problem.records = std::move(packer.records);
    bundle.problems.push_back(std::move(problem));
  }
  return bundle;
}

}  // namespace kevo
