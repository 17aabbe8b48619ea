// A made-up problem and a made-up model. The landscape is deceptive: the design that can become the
// fastest starts as the slowest, and is the one least often thought of.
#pragma once

#include <array>
#include <bitset>
#include <string>
#include <string_view>

#include "evo/tuning/random.hpp"
#include "evo/types/judgement.hpp"
#include "evo/types/knobs.hpp"

namespace kevo::simulation {

constexpr int designs = 4;
constexpr int techniques = 24;

struct Program {
  int design = -1;  ///< -1 is the plain reference.
  std::bitset<techniques> applied;
  int polish = 0;  ///< This implementation's own luck, from 0 to 999.
  bool broken = false;
};

/// An idea: start a design, or apply a technique.
struct Change {
  bool is_design = false;
  int index = 0;
};

std::string source_of(const Program& program);
Program program_in(std::string_view source);
/// In one of several wordings.
std::string words_for(const Change& change, Random& random);
Change change_in(std::string_view words);

// The model. It knows nothing of which changes help.
Change imagine(const Program& parent, Random& random);
Program implement(const Program& parent, const Change& change, Random& random);
Program repair(Program program, Random& random);

class Landscape {
 public:
  explicit Landscape(Random& random);

  static Problem problem();
  static Validation validation();

  /// At its best knobs. The best possible program takes 1.
  double tuned_time(const Program& program) const;
  Judgement judge(const Program& program, const KnobValues& knobs) const;

 private:
  std::array<std::array<double, techniques>, designs> effects_{};  ///< Factors on the time.
  std::array<std::array<int, 2>, designs> best_knobs_{};
};

}  // namespace kevo::simulation
