// Part of an archive as one text file, to diff, ship and merge; docs/archive.md has its form.
// Nothing here needs a database. Failures are Errors.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "evo/types/idea.hpp"
#include "evo/types/judgement.hpp"
#include "evo/types/prompt.hpp"

namespace kevo {

constexpr const char* bundle_extension = ".kevo";

/// With how it did where the bundle was made, which only says where and when to judge it again.
struct BundledKernel {
  Kernel kernel;
  std::string architecture;  ///< This and the next are unset if it was never judged.
  std::optional<Verdict> verdict;
  std::optional<double> time_ms;
};

struct BundledPrompt {
  Prompt prompt;
  std::optional<Reply> reply;
  std::vector<Reply> turns;  ///< Whole, but for their native form.
};

/// A source, both parts of a prompt and a reply's text are hashes here: see `Bundle::texts`.
using BundledRecord = std::variant<BundledKernel, Idea, BundledPrompt>;

/// As confirmed where the bundle was made.
struct BundledChampion {
  Id kernel;
  std::string authorship;  ///< "model-written", or else "user-written", "seed" or "reference".
  bool aided = false;      ///< Its lineage has a seed, or a kernel or an idea of the user's.
  std::string device;
  std::string architecture;
  Interval time_ms;
  std::string baseline;
  double baseline_ms = 0;
  Interval speedup;
};

struct BundledProblem {
  std::string name;
  Id version;
  Target target = Target::cuda;
  Files files;               ///< Hashes by path; none for a built-in problem.
  std::int64_t replies = 0;  ///< All that its search used, in the bundle or not.
  std::optional<BundledChampion> champion;
  std::vector<BundledRecord> records;  ///< Each after those that it links to.
};

struct Bundle {
  std::vector<BundledProblem> problems;
  std::map<Id, std::string> texts;  ///< By hash.

  /// Returns its hash.
  Id add_text(std::string text);
};

Bundle read_bundle(const std::filesystem::path& file);
void write_bundle(const Bundle& bundle, const std::filesystem::path& file);

struct ShippedChampion {
  Kernel kernel;  ///< With its source and knobs.
  BundledChampion figures;
  std::int64_t replies = 0;
};

/// The champion of the bundle's first problem.
ShippedChampion read_champion(const std::filesystem::path& file);

}  // namespace kevo
