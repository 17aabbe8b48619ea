#include "store/integrity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "store/decode.hpp"
#include "store/indexes.hpp"
#include "store/keys.hpp"
#include "store/links.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_faults = 20;

struct Stopped {};

/// Remembers many names in eight bytes each.
class NameSet {
 public:
  void add(std::string_view name) { hashes_.push_back(std::hash<std::string_view>{}(name)); }
  void seal() { std::ranges::sort(hashes_); }
  bool has(std::string_view name) const {
    return std::ranges::binary_search(hashes_, std::hash<std::string_view>{}(name));
  }

 private:
  std::vector<std::size_t> hashes_;
};

class IntegrityChecker {
 public:
  IntegrityChecker(const Archive& archive, const std::stop_token& stop)
      : archive_(archive), database_(archive.database()), stop_(stop) {}

  void check_all() {
    database_.verify_checksums();
    each(keys::problem(), &IntegrityChecker::check_problem);
    each("context/", &IntegrityChecker::check_context);
    each(keys::text({}), &IntegrityChecker::check_text);
    each("index/newest/", &IntegrityChecker::check_listing);
    listed_.seal();
    each(keys::kernel({}), &IntegrityChecker::check_kernel);
    each(keys::idea({}), &IntegrityChecker::check_idea);
    each(keys::prompt({}), &IntegrityChecker::check_prompt);
    each(keys::reply({}), &IntegrityChecker::check_reply);
    each("evidence/screening/", &IntegrityChecker::check_screening);
    each("evidence/history/", &IntegrityChecker::check_history);
    each(keys::job(), &IntegrityChecker::check_job);
    each(keys::open_prompt(), &IntegrityChecker::check_open);
    each("queue/loaded/", &IntegrityChecker::check_waiting);
    if (result.damage > 0) return;  // an index may be all that is left of a lost record
    expected_.seal();
    each("index/", &IntegrityChecker::check_entry);
    for (const auto& [key, counted] : counters_) check_counters(key, counted);
  }

  void damage(const std::string& fault) {
    ++result.damage;
    report(fault);
  }

  IntegrityReport result;

 private:
  using Key = std::string;
  using Value = std::string_view;

  void each(const Key& prefix, void (IntegrityChecker::*check)(const Key&, Value)) {
    database_.scan(prefix, {}, [&](std::string_view rest, Value value) {
      if (stop_.stop_requested()) throw Stopped{};
      const Key key = prefix + Key(rest);
      try {
        (this->*check)(key, value);
      } catch (const Error& error) {
        damage(fmt::format("{}: {}", key, shortened(error.what(), 200)));
      }
      return true;
    });
  }

  void report(const std::string& fault) {
    if (result.faults.size() < max_faults) result.faults.push_back(fault);
  }

  void repair(Repair entry) {
    report(entry.key + (!entry.found ? " is missing" : entry.right ? " is wrong" : " is stale"));
    result.repairs.push_back(std::move(entry));
  }

  void expect(const Key& key, const std::string& value) {
    expected_.add(key);
    if (const auto found = database_.get(key); found != value) repair({key, found, value});
  }

  std::string need(const Key& key) const {
    auto found = database_.get(key);
    if (!found) throw Error("it needs " + key + ", which is missing");
    return std::move(*found);
  }

  void need_links(const std::vector<Id>& links) const {
    for (const Id& id : links) {
      if (database_.get(keys::kernel(id)) || database_.get(keys::idea(id))) continue;
      if (!database_.get(keys::prompt(id))) throw Error("it links to " + id + ", which is missing");
    }
  }

  void check_problem(const Key& /*key*/, Value value) {
    const auto record = parse_record<ProblemRecord>(value);
    need(keys::context(record.name, record.context));
  }

  void check_context(const Key& /*key*/, Value value) {
    const auto record = parse_record<ProblemRecord>(value);
    contexts_[record.name].insert(record.context);
    counters_.try_emplace(keys::counters(record.name));
    counters_.try_emplace(keys::verdict_counts(record.name, record.context));
    parse_record<Problem>(need(keys::version(record.name, record.version)));
  }

  void check_text(const Key& key, Value value) {
    if (keys::text(id_of({value})) != key) throw Error("its content does not have that hash");
  }

  void check_listing(const Key& key, Value id) {
    listed_.add(id);
    if (database_.get(keys::kernel(Id(id)))) expected_.add(key);
  }

  void check_kernel(const Key& key, Value value) {
    const auto kernel = parse_record<Kernel>(value);
    const Candidate candidate{need(keys::text(kernel.candidate.source)), kernel.candidate.knobs};
    if (keys::kernel(kernel_id(kernel.problem, candidate)) != key) {
      throw Error("its source and knobs do not have that id");
    }
    need_links(links_of(kernel));
    ++result.kernels;
    ++counters_[keys::counters(kernel.problem)].kernels;
    for (const Id& parent : kernel.parents) expect(keys::child(parent, kernel.id), kernel.id);
    if (!listed_.has(kernel.id)) {
      // Its place in the order is lost, so it goes after all others.
      expect(keys::newest(kernel.problem, keys::falling(0) + '/' + kernel.id), kernel.id);
    }
    auto summary = indexes::summary_of(kernel, database_.get(keys::loaded(kernel.id)).has_value());
    for (const Id& context : contexts_[kernel.problem]) check_standing(kernel, context, summary);
    expect(indexes::summary_key(kernel), row_of(summary));
  }

  void check_standing(const Kernel& kernel, const Id& context, KernelSummary& summary) {
    const std::vector<Evidence> screenings = archive_.screenings(context, kernel.id);
    if (screenings.empty()) return;
    const Judgement& latest = screenings.back().judgement.value_or(Judgement{});
    indexes::set_standing(summary, context, latest);
    const Standing& standing = *summary.in(context);
    ++result.judgements;
    indexes::count(counters_[keys::verdict_counts(kernel.problem, context)], standing, 1);
    if (standing.duplicate) return;
    if (latest.measurement) {
      expect(indexes::rank_key(kernel.problem, context, kernel.id, standing.time_ms), kernel.id);
    }
    if (!latest.code_hash.empty()) check_twin(context, latest.code_hash, kernel.id);
  }

  /// Any kernel with that code will do.
  void check_twin(const Id& context, const Id& code_hash, const Id& kernel) {
    const Key key = keys::code(context, code_hash);
    const Id twin = database_.get(key).value_or("");
    if (twin == kernel) return expected_.add(key);
    const bool has_it = std::ranges::any_of(archive_.screenings(context, twin), [&](auto& each) {
      return each.judgement && each.judgement->code_hash == code_hash;
    });
    expect(key, has_it ? twin : kernel);
  }

  void check_idea(const Key& /*key*/, Value value) {
    const auto idea = parse_record<Idea>(value);
    need_links(links_of(idea));
    ++result.ideas;
    if (!database_.get(keys::loaded(idea.id))) ++counters_[keys::counters(idea.problem)].ideas;
    expect(indexes::rank_key(idea), idea.id);
  }

  void check_prompt(const Key& /*key*/, Value value) {
    const auto prompt = parse_record<Prompt>(value);
    need(keys::text(prompt.stable));
    need_links(links_of(prompt));
    std::vector<Reply> replies;
    if (prompt.tool_use == ToolUse::conversation) replies = archive_.turns(prompt.id);
    if (!replies.empty() && replies.back().turn != std::ssize(replies)) {
      throw Error("a turn of its conversation is missing");
    }
    if (auto reply = archive_.reply(prompt.id)) replies.push_back(std::move(*reply));
    result.replies += std::ssize(replies);
    if (database_.get(keys::loaded(prompt.id))) return;
    for (const Reply& reply : replies) {
      expect(indexes::cost_key(prompt, reply), row_of(indexes::cost_of(prompt, reply)));
    }
  }

  void check_reply(const Key& key, Value /*value*/) {
    need(keys::prompt(Id(split(key, '/').at(1))));
  }
  void check_screening(const Key& key, Value /*value*/) {
    need(keys::kernel(Id(split(key, '/').at(3))));
  }
  void check_history(const Key& /*key*/, Value value) {
    const auto evidence = parse_record<Evidence>(value);
    need(keys::kernel(evidence.kernel));
    ++counters_[keys::counters(evidence.problem)].history;
  }
  void check_job(const Key& /*key*/, Value value) {
    need(keys::kernel(parse_record<QueuedJob>(value).kernel.id));
  }
  void check_open(const Key& /*key*/, Value value) {
    need(keys::prompt(parse_record<OpenPrompt>(value).id));
  }

  void check_waiting(const Key& /*key*/, Value id) { need(keys::kernel(Id(id))); }

  void check_entry(const Key& key, Value value) {
    if (!expected_.has(key)) repair({key, std::string(value), std::nullopt});
  }

  /// The funnel's counts are history, which the records do not hold.
  void check_counters(const Key& key, const Counters& counted) {
    const auto found = database_.get(key);
    Counters stored = decode<Counters>(found).value_or(Counters{});
    std::erase_if(stored.verdicts, [](const auto& entry) { return entry.second == 0; });
    if (stored.history > counted.history) return damage(key + ": evidence is missing");
    Counters right = stored;
    right.history = counted.history;
    right.kernels = counted.kernels;
    right.duplicates = counted.duplicates;
    right.verdicts = counted.verdicts;
    right.ideas = counted.ideas;
    if (Json(right) != Json(stored)) repair({key, found, to_text(right)});
  }

  const Archive& archive_;
  const Database& database_;
  const std::stop_token& stop_;
  std::map<std::string, std::set<Id>> contexts_;
  std::map<Key, Counters> counters_;
  NameSet listed_;    ///< The kernels that `index/newest` has.
  NameSet expected_;  ///< The keys that the indexes should have.
};

}  // namespace

IntegrityReport check_integrity(const Archive& archive, const std::stop_token& stop) {
  const Archive snapshot = archive.snapshot();
  IntegrityChecker checker(snapshot, stop);
  try {
    checker.check_all();
  } catch (const Error& error) {
    checker.damage(error.what());
  } catch (const Stopped&) {
    throw Error("kevod is stopping");
  }
  return std::move(checker.result);
}

std::int64_t apply_repairs(Archive& archive, const std::vector<Repair>& repairs) {
  Database& database = archive.database();
  Database::Writes writes;
  for (const Repair& repair : repairs) {
    if (database.get(repair.key) == repair.found) writes[repair.key] = repair.right;
  }
  database.write(writes);
  return std::ssize(writes);
}

}  // namespace kevo
