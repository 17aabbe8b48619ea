// The requests that write and merge bundles.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "daemon/requests/handlers.hpp"
#include "store/bundle/packing.hpp"

namespace kevo::requests {
namespace {

namespace fs = std::filesystem;

api::Bundled contents_of(const BundledProblem& problem) {
  api::Bundled contents{{}, problem.name};
  for (const BundledRecord& record : problem.records) {
    if (std::holds_alternative<BundledKernel>(record)) ++contents.kernels;
    if (std::holds_alternative<Idea>(record)) ++contents.ideas;
    const auto* asked = std::get_if<BundledPrompt>(&record);
    if (asked != nullptr) contents.replies += std::ssize(asked->turns) + (asked->reply ? 1 : 0);
  }
  if (problem.champion) contents.champion = problem.champion->kernel;
  return contents;
}

/// Of those named, each must have what is asked for; of all, those that have it are taken.
ProblemNames problems_to_pack(Backend& backend, const api::FileRequest& request) {
  ProblemNames names;
  for (const auto& [record, problem] : backend.added(request.problems)) {
    if (!request.champions || !backend.archive().standings(record)->champion().empty()) {
      names.push_back(record.name);
    } else if (!request.problems.empty()) {
      throw Error(fmt::format("{0} has no champion yet. Start with `kevo run {0}`", record.name));
    }
  }
  if (names.empty()) throw Error("there is nothing to bundle yet. Start with `kevo run PROBLEM`");
  return names;
}

/// Those that run outside the sandbox once the problem is added.
api::Lines unconfined_files(const Problem& problem) {
  api::Lines names = problem.baseline.sources;
  for (const auto& [name, text] : problem.files) {
    if (name.starts_with("baseline.") || name == "inputs.cpp" || name.ends_with(".py")) {
      names.push_back(name);
    }
  }
  for (const BaselineSettings& listed : problem.baselines) {
    if (std::ranges::count(names, listed.file) == 0) names.push_back(listed.file);
    names.insert(names.end(), listed.sources.begin(), listed.sources.end());
  }
  return names;
}

using MergeCaller = CallerOf<std::vector<api::Merged>>;

/// Takes a bundle's problems in turn: adds one if it is new, and merges it a step at a time.
class Merging : public std::enable_shared_from_this<Merging> {
 public:
  Merging(Backend& backend, MergeCaller caller, Bundle bundle, MergeSettings settings, bool trusted)
      : backend_(backend),
        caller_(std::move(caller)),
        bundle_(std::move(bundle)),
        settings_(std::move(settings)),
        trusted_(trusted) {}

  void next_problem() {
    if (results_.size() == bundle_.problems.size()) return caller_.answer(results_);
    was_here_ = backend_.store().problems().contains(problem().name);
    if (was_here_) {
      const bool removed = backend_.store().added(problem().name).record.removed;
      return removed ? leave_out("it was removed; see `kevo remove --undo`") : start_merge();
    }
    try {
      const ProblemToAdd found = to_add();
      const api::Lines files = unconfined_files(found.problem);
      if (!trusted_ && !found.built_in && !files.empty()) {
        const std::string note = fmt::format(
            "left out, because adding it runs {} outside the sandbox. If you trust the bundle, "
            "give --trust",
            fmt::join(files, ", "));
        return finish_problem({}, {note}, false, files);
      }
      backend_.scheduler.registrar().add({found}, [self = shared_from_this()](auto failure) {
        failure ? self->leave_out(*failure) : self->start_merge();
      });
    } catch (const Error& error) {
      leave_out(error.what());
    }
  }

 private:
  const BundledProblem& problem() const { return bundle_.problems[results_.size()]; }

  ProblemToAdd to_add() const {
    if (problem().files.empty()) return backend_.resolve({problem().name});
    Files files;
    for (const auto& [path, hash] : problem().files) files[path] = bundle_.texts.at(hash);
    ProblemToAdd found = backend_.resolve({settings_.label, files});
    if (found.problem.name != problem().name) throw Error("its problem.toml has another name");
    return found;
  }

  void leave_out(const std::string& reason) {
    finish_problem({}, {"left out, because it cannot be added here: " + reason}, false);
  }

  void start_merge() {
    const ProblemRecord here = backend_.store().added(problem().name).record;
    backend_.in_background(
        caller_, [self = shared_from_this(), here](const auto& /*stop*/) -> Task {
          self->merge_.emplace(self->bundle_, self->problem(), here, self->settings_);
          return [self] { self->step(); };
        });
  }

  /// Between steps the loop serves others.
  void step() {
    if (backend_.store().advance(*merge_)) {
      return backend_.in_background(caller_, [self = shared_from_this()](const auto&) -> Task {
        return [self] { self->step(); };
      });
    }
    std::vector<std::string> notes = merge_->notes();
    if (was_here_ && backend_.store().added(problem().name).record.version != problem().version) {
      notes.emplace_back("the bundle is for another version of the problem; yours is kept");
    }
    backend_.scheduler.wake();
    finish_problem(merge_->tally(), notes, true);
  }

  void finish_problem(const MergeTally& tally, const std::vector<std::string>& notes, bool merged,
                      const api::Lines& untrusted = {}) {
    std::int64_t left_out = 0;
    for (const auto& [architecture, count] : tally.left_out) left_out += count;
    const std::string name = problem().name;
    results_.push_back({{tally.kernels, tally.ideas, tally.replies},
                        name,
                        merged,
                        tally.to_judge,
                        left_out,
                        merged ? std::optional(backend_.scheduler.state(name)) : std::nullopt,
                        notes,
                        untrusted});
    next_problem();
  }

  Backend& backend_;
  MergeCaller caller_;
  Bundle bundle_;
  MergeSettings settings_;
  bool trusted_;
  bool was_here_ = false;  ///< The present problem.
  std::optional<Merge> merge_;
  std::vector<api::Merged> results_;
};

}  // namespace

void bundle(Backend& backend, const api::FileRequest& request,
            const CallerOf<std::vector<api::Bundled>>& caller) {
  const BundleScope scope = request.champions ? BundleScope::champions : BundleScope::everything;
  const ProblemNames names = problems_to_pack(backend, request);
  const fs::path file = staged_path(backend, request);
  backend.in_background(caller, [=, &archive = backend.archive()](const auto& stop) {
    const Bundle packed = pack(archive.snapshot(), names, scope, stop);
    write_bundle(packed, file);
    std::vector<api::Bundled> contents;
    std::ranges::transform(packed.problems, std::back_inserter(contents), contents_of);
    return caller.answering(contents);
  });
}

void merge(Backend& backend, const api::FileRequest& request, const MergeCaller& caller) {
  const fs::path file = staged_path(backend, request);
  const MergeSettings settings{.label = file.filename(),
                               .any_architecture = request.any_architecture};
  backend.in_background(
      caller,
      [&backend, caller, file, settings, trusted = request.trust](const auto& /*stop*/) -> Task {
        return [merging = std::make_shared<Merging>(backend, caller, read_bundle(file), settings,
                                                    trusted)] { merging->next_problem(); };
      });
}

std::vector<std::string> load_shipped_champion(Backend& backend, const std::string& problem) {
  const ProblemRecord record = backend.store().added(problem).record;
  const fs::path file = backend.folders.data() / "champions" / (problem + bundle_extension);
  if (!record.built_in || !record.seeds || !backend.config.search.seeds || !fs::exists(file)) {
    return {};
  }
  const Bundle shipped = read_bundle(file);
  if (shipped.problems.size() != 1 || shipped.problems[0].name != problem) {
    throw Error(fmt::format("{} is not for {} alone. Install kevo again", file.string(), problem));
  }
  Merge merge(shipped, shipped.problems[0], record, {.label = file.string()});
  while (backend.store().advance(merge)) {
  }
  return merge.notes();
}

}  // namespace kevo::requests
