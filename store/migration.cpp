// Format 2 kept a kernel's first judgement, its last confirmation and a list of champions, with no
// purposes, versions or times. The search's saved state alone knew the champions of single cases.
#include "store/migration.hpp"

#include <map>
#include <set>

#include "store/batch.hpp"
#include "store/decode.hpp"
#include "store/indexes.hpp"
#include "store/keys.hpp"

namespace kevo {
namespace {

constexpr int kernels_in_a_batch = 1000;
constexpr int released_judge_version = 1;
constexpr std::string_view summary_prefix = "index/summary/";

void rename_member(Json& object, const char* from, const char* to) {
  if (!object.contains(from)) return;
  object[to] = std::move(object[from]);
  object.erase(from);
}

Purpose purpose_by_origin(Origin origin) {
  if (origin == Origin::user) return Purpose::submit;
  return origin == Origin::tuner ? Purpose::tune : Purpose::screen;
}

}  // namespace

class Migration {
 public:
  explicit Migration(Archive& archive) : database_(archive.database()), batch_(archive) {}

  /// The marker holds the last kernel that is done.
  void run(const Id& done_up_to) {
    each("context/", [&](const std::string& /*key*/, Json record) {
      rename_member(record, "assessment", "validation");
      contexts_[record["name"]].push_back(record.get<ProblemRecord>());
    });
    migrate_screenings(done_up_to);

    // The rest is small, and goes in one batch.
    Json search = decode<Json>(database_.get(keys::search)).value_or(Json());
    for (const auto& [problem, records] : contexts_) {
      for (const ProblemRecord& record : records) migrate_confirmations(record, search);
      Counters& counters = batch_.counters(keys::counters(problem));
      counters.verdicts.clear();
      counters.duplicates = counters.champions = 0;
    }
    migrate_problems();
    migrate_queues();
    if (search.is_object()) batch_.put_search_state(to_text(migrated_search(std::move(search))));
    batch_.writes_[keys::migration] = std::nullopt;
    batch_.commit();
  }

 private:
  template <class Visit>
  void each(const std::string& prefix, Visit visit) {
    database_.scan(prefix, {}, [&](std::string_view rest, std::string_view value) {
      visit(prefix + std::string(rest), parse_record<Json>(value));
      return true;
    });
  }

  Evidence entry(const ProblemRecord& record, const Kernel& stored, Purpose purpose) const {
    return {.purpose = purpose,
            .when = stored.created,
            .problem = record.name,
            .version = record.version,
            .context = record.context,
            .kernel = stored.id,
            .source = stored.candidate.source,
            .judge_version = released_judge_version,
            .baseline_version = baseline_version(record.validation)};
  }

  void migrate_screenings(const Id& done_up_to) {
    int count = 0;
    database_.scan(keys::kernel({}), done_up_to, [&](std::string_view id, std::string_view value) {
      const auto kernel = parse_record<Kernel>(value);
      const std::string summary_key = indexes::summary_key(kernel);
      const bool loaded = database_.get(keys::loaded(kernel.id)).has_value();
      batch_.writes_["index/outline/" + summary_key.substr(summary_prefix.size())] = std::nullopt;
      batch_.writes_[summary_key] = row_of(indexes::summary_of(kernel, loaded));
      for (const ProblemRecord& record : contexts_[kernel.problem]) {
        const std::string key = "judgement/" + record.context + '/' + kernel.id;
        Evidence evidence = entry(record, kernel, purpose_by_origin(kernel.origin));
        evidence.judgement = decode<Judgement>(database_.get(key));
        if (!evidence.judgement) continue;
        batch_.append_screening(evidence, summary_key);
        batch_.writes_[key] = std::nullopt;
      }
      batch_.writes_[keys::migration] = id;
      if (++count % kernels_in_a_batch == 0) batch_.commit(Database::Sync::later);
      return true;
    });
    batch_.commit();
  }

  /// Those whose gain in a case was measured against the last champion, not inferred.
  static std::set<Id> paired_case_champions(const ProblemRecord& record, const Json& search,
                                            const std::map<Id, Evidence>& confirmations) {
    std::set<Id> kernels;
    const Json::json_pointer path("/campaigns/" + record.name);
    for (const Json& campaign : search.contains(path) ? search[path] : Json()) {
      if (campaign.at("context") != record.context) continue;
      const Json cases = campaign.value("/contest/cases"_json_pointer, Json::array());
      for (std::size_t i = 0; i < cases.size(); ++i) {
        const Json& holder = cases[i].at("holder");
        if (holder.is_null()) continue;
        const auto found = confirmations.find(holder.at("entrant").at("kernel"));
        if (found != confirmations.end() &&
            Json(found->second.confirmation->cases.at(i).gain) == holder.at("gain")) {
          kernels.insert(found->first);
        }
      }
    }
    return kernels;
  }

  /// The champions in their order, then the other passes, and last the failures.
  void migrate_confirmations(const ProblemRecord& record, const Json& search) {
    std::map<Id, Evidence> confirmations;
    each("confirmation/" + record.context + '/', [&](const std::string& key, const Json& value) {
      const Id id = key.substr(key.rfind('/') + 1);
      const auto kernel = decode<Kernel>(database_.get(keys::kernel(id)));
      // If the kernel is lost, `kevo verify` says so.
      confirmations[id] = entry(record, kernel.value_or(Kernel{.id = id}), Purpose::confirm);
      confirmations[id].confirmation = value.get<Confirmation>();
      batch_.writes_[key] = std::nullopt;
    });
    const std::set<Id> paired = paired_case_champions(record, search, confirmations);

    std::vector<Json> promotions;
    each("champion/" + record.name + '/' + record.context + '/',
         [&](const std::string& key, const Json& value) {
           promotions.insert(promotions.begin(), value);
           batch_.writes_[key] = std::nullopt;
         });
    Id champion;
    for (const Json& promotion : promotions) {
      const auto found = confirmations.find(promotion.at("kernel"));
      if (found == confirmations.end() || found->second.failed()) continue;
      Evidence evidence = std::move(confirmations.extract(found).mapped());
      evidence.when = promotion.at("when");
      evidence.confirmation->crowned = true;
      evidence.rival = std::exchange(champion, evidence.kernel);
      batch_.append_history(evidence);
    }
    for (const bool failed : {false, true}) {
      for (auto& [id, evidence] : confirmations) {
        if (evidence.failed() != failed) continue;
        if (paired.contains(id)) evidence.rival = champion;
        batch_.append_history(evidence);
      }
    }
  }

  void migrate_problems() {
    for (const char* prefix : {"problem/", "context/"}) {
      each(prefix, [&](const std::string& key, Json record) {
        rename_member(record, "assessment", "validation");
        record["judge_version"] = released_judge_version;
        batch_.writes_[key] = to_text(record);
      });
    }
  }

  /// A queued kernel's origin stood for its purpose, and was changed to suit that.
  void migrate_queues() {
    each(keys::job(), [&](const std::string& key, Json value) {
      rename_member(value, "ticket", "provenance");
      auto job = value.get<QueuedJob>();
      const Origin origin = job.kernel.origin;
      job.purpose = purpose_by_origin(origin);
      if (origin == Origin::tuner && job.provenance.repairs) job.purpose = Purpose::retry;

      const auto archived = decode<Kernel>(database_.get(keys::kernel(job.kernel.id)));
      const bool is_old = archived && archived->created == job.kernel.created &&
                          origin != Origin::reference && was_judged_elsewhere(job.kernel);
      if (is_old) job.purpose = origin == Origin::tuner ? Purpose::rejudge : Purpose::carry_over;
      batch_.writes_[key] = to_text(job);
    });
    each(keys::open_prompt(), [&](const std::string& key, Json value) {
      rename_member(value, "ticket", "provenance");
      auto prompt = value.get<OpenPrompt>();
      const auto problem = decode<ProblemRecord>(database_.get(keys::problem(prompt.problem)));
      if (problem) prompt.version = problem->version;
      batch_.writes_[key] = to_text(prompt);
    });
  }

  bool was_judged_elsewhere(const Kernel& kernel) {
    const Id present = decode<ProblemRecord>(database_.get(keys::problem(kernel.problem)))->context;
    return database_.get(keys::loaded(kernel.id)) ||
           std::ranges::any_of(contexts_[kernel.problem], [&](const ProblemRecord& record) {
             return record.context != present &&
                    database_.get(keys::screening(record.context, kernel.id, 0));
           });
  }

  /// The search refills its shortlists from the archive, so only names change.
  static Json migrated_search(Json search) {
    rename_member(search, "campaigns", "problem_searches");
    for (Json& contexts : search["problem_searches"]) {
      for (Json& context : contexts) {
        rename_member(context, "opening", "initial_round");
        for (Json& island : context["islands"])
          rename_member(island, "nursery", "protected_lineages");
      }
    }
    return search;
  }

  Database& database_;
  Batch batch_;
  std::map<std::string, std::vector<ProblemRecord>> contexts_;  ///< By problem.
};

void migrate(Archive& archive) {
  Database& database = archive.database();
  if (database.format() < archive_format) {
    database.write({{keys::migration, ""}});
    database.raise_format();
  }
  if (const auto done_up_to = database.get(keys::migration)) Migration(archive).run(*done_up_to);
}

}  // namespace kevo
