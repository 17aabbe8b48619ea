// Short rows that say most of what a list or a report needs of a kernel or a reply. A million of
// them read in about a second, where the records themselves would take a minute.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evo/types/judgement.hpp"
#include "evo/types/kernel.hpp"
#include "evo/types/prompt.hpp"

namespace kevo {

/// How a kernel stands in one context. The row holds its screening, and the Archive applies what
/// overrules that as it reads.
struct Standing {
  Id context;
  Verdict verdict = Verdict::ok;
  std::string family;  ///< The input family that caught it, if one did.
  bool duplicate = false;
  double time_ms = 0;   ///< The screening time; 0 unless the verdict is `ok`.
  bool banned = false;  ///< The verdict is another variant's or the user's, not its own.
};

struct KernelSummary {
  Id id;
  Id source;  ///< Its hash, which knob variants share.
  Origin origin = Origin::user;
  std::string model;
  std::vector<Id> parents;
  Id idea;
  Id prompt;
  int island = 0;
  int generation = 0;
  int repairs = 0;
  Timestamp created = 0;
  bool loaded = false;              ///< It came in a bundle, and `created` is from over there.
  std::vector<Standing> standings;  ///< In the order of their contexts' ids.

  /// Null if it has not been judged there.
  const Standing* in(const Id& context) const;
};

struct ReplyCost {
  Id prompt;
  PromptKind kind = PromptKind::ideas;
  std::string model;
  Ending ending = Ending::complete;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  double usd = 0;
  Timestamp created = 0;
};

/// A kernel passes if it meets every member that is set.
struct KernelFilter {
  Id context;                ///< Where `verdict` and `judged_only` apply.
  bool judged_only = false;  ///< Leaves out those with no verdict in `context`.
  std::optional<Verdict> verdict;
  std::optional<int> island;
  std::optional<Origin> origin;
  Id idea;
  std::string model;
  Timestamp since = 0;

  bool passes(const KernelSummary& kernel) const;
};

// As stored: fields between tabs. Reading a damaged row throws Error.
std::string row_of(const KernelSummary& kernel);
std::string row_of(const ReplyCost& cost);
KernelSummary summary_from(std::string_view row);
ReplyCost cost_from(std::string_view row);

}  // namespace kevo
