// One entry of the log of all that is known of kernels. Entries are never changed or removed.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "evo/types/judgement.hpp"
#include "evo/types/kernel.hpp"
#include "util/json.hpp"

namespace kevo {

/// Why a kernel is run, or what the user did with it.
enum class Purpose {
  // Screenings: a quick verification and a time.
  submit,        ///< The user's kernel.
  screen,        ///< A new source: a reference, a seed or a model's.
  retry,         ///< A failed kernel at its default knobs.
  old_champion,  ///< The champion of an earlier context or of a bundle.
  carry_over,    ///< Another of the best kernels from there.
  rejudge,       ///< Any other kernel from there.
  tune,          ///< A knob variant.
  // Closer tests.
  confirm,
  audit,
  race,
  export_check,
  // The user's actions, which run nothing.
  exported,
  reject,
  unreject,
  pin,
  unpin,
};
constexpr auto names_of(Purpose) {
  return std::array{"submit", "screen",   "retry", "old_champion", "carry_over",   "rejudge",
                    "tune",   "confirm",  "audit", "race",         "export_check", "export",
                    "reject", "unreject", "pin",   "unpin"};
}

constexpr bool is_screening(Purpose purpose) {
  return purpose <= Purpose::tune;
}

constexpr bool is_carried_over(Purpose purpose) {
  return purpose == Purpose::old_champion || purpose == Purpose::carry_over;
}

struct Evidence {
  Purpose purpose = Purpose::screen;
  /// The outcome, with its case and seed. The first is for a screening or an audit, the second for
  /// what races or times an export, and an action of the user's has neither.
  std::optional<Judgement> judgement;
  std::optional<Confirmation> confirmation;
  Id rival;          ///< The kernel that it was raced against, if any.
  std::string note;  ///< The folder of an export, or the user's reason.
  Timestamp when = 0;

  // The archive fills these in.
  std::string problem;
  Id version;  ///< Of the problem.
  Id context;
  Id kernel;
  Id source;
  int judge_version = 0;
  Id baseline_version;
  Id library_version;  ///< Empty unless the kernel includes kevo's library.

  const Judgement* outcome() const {
    return confirmation ? &confirmation->judgement : judgement ? &*judgement : nullptr;
  }
  /// Whether the kernel would now be built with other headers than it was then.
  bool library_changed() const;
  bool failed() const { return outcome() != nullptr && outcome()->verdict != Verdict::ok; }
};
KEVO_DECLARE_JSON(Evidence);

/// Shared by all knob variants of one source.
inline Id source_id(const Kernel& kernel) {
  return id_of({kernel.candidate.source});
}

/// Changes when a baseline is installed, upgraded or removed.
Id baseline_version(const Validation& validation);

}  // namespace kevo
