// Takes one problem of a bundle into an archive, a batch at a time. No figure is taken: the kernels
// wait to be judged here, best first. What the archive has already stays as it is.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "store/batch.hpp"
#include "store/bundle/bundle.hpp"

namespace kevo {

struct MergeSettings {
  std::string label;  ///< What `Archive::loaded_from` will say.
  bool any_architecture = false;
};

struct MergeTally {
  std::int64_t kernels = 0;  ///< This and the next two count only what is new to the archive.
  std::int64_t ideas = 0;
  std::int64_t replies = 0;
  std::int64_t to_judge = 0;
  std::map<std::string, std::int64_t> left_out;  ///< Kernels, by their architecture.
};

class Merge {
 public:
  /// Needs no archive, so any thread may do this. `bundle` must outlive it.
  Merge(const Bundle& bundle, const BundledProblem& problem, ProblemRecord here,
        MergeSettings settings);

  /// Commits the next records; returns whether any remain. The archive is sound after each step.
  bool step(Archive& archive);

  const std::string& problem() const { return problem_.name; }
  const MergeTally& tally() const { return tally_; }
  /// What the user should know, such as kernels that were left out.
  std::vector<std::string> notes() const;

 private:
  bool fits(const BundledKernel& bundled) const;
  void choose_records();
  void rank_kernels();
  void take(BundledKernel bundled, const Archive& archive, Batch& batch);
  void take(Idea idea, const Archive& archive, Batch& batch);
  void take(BundledPrompt bundled, const Archive& archive, Batch& batch);

  const Bundle& bundle_;
  const BundledProblem& problem_;
  ProblemRecord here_;
  MergeSettings settings_;
  std::vector<const BundledRecord*> remaining_;  ///< The next one last.
  std::map<Id, std::uint64_t> ranks_;            ///< Of the kernels that are to be judged.
  std::map<Id, Id> returned_;  ///< The ids here of ideas and prompts that began in this archive.
  MergeTally tally_;
};

}  // namespace kevo
