// What the archive keeps besides the shared types.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "evo/evidence/evidence.hpp"
#include "evo/types/json.hpp"

namespace kevo {

/// An added problem: its present version, and where that was last judged.
struct ProblemRecord {
  std::string name;
  Id version;
  Id context;
  Validation validation;
  int judge_version = 0;  ///< Of the judge that validated it.
  bool built_in = false;
  bool seeds = true;
  bool paused = false;
  bool removed = false;  ///< Neither searched nor listed. All that it has is kept.
  Timestamp added = 0;
};

/// Handed on from a prompt to its kernels, and from a kernel to its repair prompt.
struct Provenance {
  Id round;           ///< The prompt that began this line of work; empty if no proposal did.
  std::string model;  ///< The model that was asked that prompt.
  std::optional<int> repairs;  ///< Since the code prompt; not set for work outside the funnel.
  bool compiled = false;       ///< Whether an earlier try at this implementation compiled.
};

/// A kernel that waits for its screening.
struct QueuedJob {
  std::uint64_t sequence = 0;
  Kernel kernel;  ///< As proposed this time, which for a repeat differs from the archived one.
  Purpose purpose = Purpose::screen;
  Provenance provenance;
};

/// A prompt that has no reply, or whose reply the search has not yet seen.
struct OpenPrompt {
  std::uint64_t sequence = 0;
  Id id;
  std::string problem;
  Id version;  ///< Of the problem that it describes.
  PromptKind kind = PromptKind::ideas;
  std::string model;
  Provenance provenance;
  ToolUse tool_use = ToolUse::none;
};

/// Something that held the search up.
struct Interruption {
  /// "restart", "yield", "outage", "device", "full_disk" and the like.
  std::string kind;
  std::string subject;  ///< The model, device or problem; empty if it concerns them all.
  std::string text;
  Timestamp began = 0;
  Timestamp ended = 0;  ///< 0 while it lasts, or if kevod never saw its end.
};

/// Of one problem. The last four are out of `code_replies`.
struct Counters {
  std::int64_t kernels = 0;
  std::int64_t duplicates = 0;  ///< This and the next two are of one context.
  std::map<std::string, std::int64_t> verdicts;
  std::int64_t champions = 0;
  std::int64_t history = 0;  ///< Its entries, so that the loss of one shows.
  std::int64_t ideas = 0;
  std::int64_t code_replies = 0;
  std::int64_t repair_replies = 0;
  std::int64_t compiled_first_try = 0;
  std::int64_t compiled_within_one_repair = 0;
  std::int64_t verified_first_try = 0;
  std::int64_t verified_within_one_repair = 0;

  Counters& operator+=(const Counters& other);
};

KEVO_DECLARE_JSON(ProblemRecord);
KEVO_DECLARE_JSON(Provenance);
KEVO_DECLARE_JSON(QueuedJob);
KEVO_DECLARE_JSON(OpenPrompt);
KEVO_DECLARE_JSON(Interruption);
KEVO_DECLARE_JSON(Counters);

}  // namespace kevo
