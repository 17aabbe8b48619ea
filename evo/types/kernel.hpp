#pragma once

#include <string>
#include <vector>

#include "evo/types/knobs.hpp"
#include "util/id.hpp"
#include "util/names.hpp"

namespace kevo {

/// What the judge needs to know of a kernel. A knob without a value takes its default.
struct Candidate {
  std::string source;
  KnobValues knobs;
};

enum class Origin { reference, seed, model, tuner, user };
constexpr auto names_of(Origin) {
  return std::array{"reference", "seed", "model", "tuner", "user"};
}

/// One source at one setting of its knobs, and where it came from. Never changes once archived.
struct Kernel {
  Id id;  ///< See `kernel_id`.
  std::string problem;
  Candidate candidate;
  Origin origin = Origin::user;
  std::string model;  ///< The model that wrote the source; knob variants inherit it.
  std::vector<Id> parents;
  Id idea;    ///< Knob variants and repairs inherit it.
  Id prompt;  ///< The prompt whose reply held the source.
  int island = 0;
  int generation = 0;
  int repairs = 0;
  Timestamp created = 0;
  /// That of the agent that wrote the source with its tools, if one did. Knob variants inherit it.
  std::string conversation;
};

/// The same source and knob values give the same id, which makes a repeat easy to spot.
inline Id kernel_id(std::string_view problem, const Candidate& candidate) {
  return id_of({problem, candidate.source, describe(candidate.knobs)});
}

}  // namespace kevo
