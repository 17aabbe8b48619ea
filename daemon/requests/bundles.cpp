// The requests that write and merge bundles.
#include "daemon/requests/bundles.hpp"

#include <fmt/format.h>

#include "daemon/requests/chores.hpp"
#include "evo/types/json.hpp"
#include "store/bundle/packing.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

namespace fs = std::filesystem;

Json contents_view(const BundledProblem& problem) {
  std::int64_t kernels = 0;
  std::int64_t ideas = 0;
  std::int64_t replies = 0;
  for (const BundledRecord& record : problem.records) {
    if (std::holds_alternative<BundledKernel>(record)) ++kernels;
    if (std::holds_alternative<Idea>(record)) ++ideas;
    if (const auto* asked = std::get_if<BundledPrompt>(&record); asked && asked->reply) ++replies;
  }
  return {{"problem", problem.name},
          {"kernels", kernels},
          {"ideas", ideas},
          {"replies", replies},
          {"champion", problem.champion ? Json(problem.champion->kernel) : Json()}};
}

/// Of those named, each must have what is asked for; of all, those that have it are taken.
ProblemNames problems_to_pack(Context& context, const Json& request, BundleScope scope) {
  const auto has_enough = [&](const ProblemRecord& record) {
    return scope == BundleScope::everything ||
           !context.archive().champions(record.name, record.context, 1).empty();
  };
  ProblemNames names;
  for (const Json& problem : request.value("problems", Json::array())) {
    const ProblemRecord& record = context.catalogue.added(problem).record;
    if (!has_enough(record)) {
      throw Error(fmt::format("{0} has no champion yet. Start with `kevo run {0}`", record.name));
    }
    names.push_back(record.name);
  }
  if (!names.empty()) return names;
  for (const auto& [name, added] : context.journal().problems()) {
    if (has_enough(added.record)) names.push_back(name);
  }
  if (names.empty()) throw Error("there is nothing to bundle yet. Start with `kevo run PROBLEM`");
  return names;
}

/// Takes a bundle's problems in turn: adds one if it is new, and merges it a step at a time.
class Merging : public std::enable_shared_from_this<Merging> {
 public:
  Merging(Context& context, Caller caller, Bundle bundle, MergeSettings settings)
      : context_(context),
        caller_(std::move(caller)),
        bundle_(std::move(bundle)),
        settings_(std::move(settings)) {}

  void next_problem() {
    if (results_.size() == bundle_.problems.size()) return caller_.answer(results_);
    if (context_.journal().problems().contains(problem().name)) return start_merge();
    try {
      context_.scheduler.intake().add({application()}, [self = shared_from_this()](auto failure) {
        failure ? self->leave_out(*failure) : self->start_merge();
      });
    } catch (const Error& error) {
      leave_out(error.what());
    }
  }

 private:
  const BundledProblem& problem() const { return bundle_.problems[results_.size()]; }

  Application application() const {
    if (problem().files.empty()) return context_.catalogue.find(problem().name);
    Files files;
    for (const auto& [path, hash] : problem().files) files[path] = bundle_.texts.at(hash);
    Application found = context_.catalogue.find({{"folder", settings_.label}, {"files", files}});
    if (found.problem.name != problem().name) throw Error("its problem.toml has another name");
    return found;
  }

  void leave_out(const std::string& reason) {
    finish_problem({}, {"left out, because it cannot be added here: " + reason}, false);
  }

  void start_merge() {
    const ProblemRecord here = context_.journal().added(problem().name).record;
    start_chore(context_, caller_, [self = shared_from_this(), here](const auto& /*stop*/) -> Task {
      self->merge_.emplace(self->bundle_, self->problem(), here, self->settings_);
      return [self] { self->step(); };
    });
  }

  /// Between steps the loop serves others.
  void step() {
    if (context_.journal().advance(*merge_)) {
      return start_chore(context_, caller_, [self = shared_from_this()](const auto&) -> Task {
        return [self] { self->step(); };
      });
    }
    std::vector<std::string> notes = merge_->notes();
    if (context_.journal().added(problem().name).record.version != problem().version) {
      notes.emplace_back("the bundle is for another version of the problem; yours is kept");
    }
    context_.scheduler.wake();
    finish_problem(merge_->tally(), notes, true);
  }

  void finish_problem(const MergeTally& tally, const std::vector<std::string>& notes, bool merged) {
    std::int64_t left_out = 0;
    for (const auto& [architecture, count] : tally.left_out) left_out += count;
    const std::string name = problem().name;
    results_.push_back({{"problem", name},
                        {"merged", merged},
                        {"kernels", tally.kernels},
                        {"ideas", tally.ideas},
                        {"replies", tally.replies},
                        {"to_judge", tally.to_judge},
                        {"left_out", left_out},
                        {"state", merged ? Json(context_.scheduler.state(name)) : Json()},
                        {"notes", notes}});
    next_problem();
  }

  Context& context_;
  Caller caller_;
  Bundle bundle_;
  MergeSettings settings_;
  std::optional<Merge> merge_;
  Json results_ = Json::array();
};

}  // namespace

void bundle(Context& context, const Json& request, const Caller& caller) {
  const BundleScope scope =
      request.value("champions", false) ? BundleScope::champions : BundleScope::everything;
  const ProblemNames names = problems_to_pack(context, request, scope);
  const fs::path file = path_in_transit(context.folders, request);
  start_chore(context, caller,
              [&archive = context.archive(), caller, scope, names, file](const auto& stop) -> Task {
                const Bundle packed = pack(archive.snapshot(), names, scope, stop);
                write_bundle(packed, file);
                Json views = Json::array();
                for (const auto& problem : packed.problems) views.push_back(contents_view(problem));
                return [caller, views] { caller.answer(views); };
              });
}

void merge(Context& context, const Json& request, const Caller& caller) {
  const fs::path file = path_in_transit(context.folders, request);
  const MergeSettings settings{.label = file.filename(),
                               .any_architecture = request.value("any_architecture", false)};
  start_chore(context, caller, [&context, caller, file, settings](const auto& /*stop*/) -> Task {
    return [merging = std::make_shared<Merging>(context, caller, read_bundle(file), settings)] {
      merging->next_problem();
    };
  });
}

std::vector<std::string> load_shipped_champion(Context& context, const std::string& problem) {
  const ProblemRecord record = context.journal().added(problem).record;
  const fs::path file = context.folders.data() / "champions" / (problem + bundle_extension);
  if (!record.built_in || !record.seeds || !context.config.search.seeds || !fs::exists(file)) {
    return {};
  }
  const Bundle shipped = read_bundle(file);
  if (shipped.problems.size() != 1 || shipped.problems[0].name != problem) {
    throw Error(fmt::format("{} is not for {} alone. Install kevo again", file.string(), problem));
  }
  Merge merge(shipped, shipped.problems[0], record, {.label = file.string()});
  while (context.journal().advance(merge)) {
  }
  return merge.notes();
}

}  // namespace kevo::requests
