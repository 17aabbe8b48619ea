// An input set is one set of inputs: a family of values at one case, from one seed.
#pragma once

#include <string>
#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Which floating inputs a family's gain multiplies.
enum class Scaled { lead, all, all_but_lead };

/// The pattern goes to the lead input and to all integer inputs; the others are normal.
struct Family {
  const char* name;
  const char* description;
  Pattern pattern;
  Placement placement;
  bool held_out = true;  ///< Used only in confirmation, and never named to a model.
  bool leads_with_each_input = false;
  Scaled scaled = Scaled::lead;
  double gain = 1;
};

struct InputSet {
  const Family* family = nullptr;
  std::size_t lead = 0;  ///< An index into the problem's inputs.
  Case values;
  std::uint64_t seed = 0;
  std::string name;  ///< "offset", or "offset:w" when the lead is not the usual one.

  /// Whether it is of the family that is timed.
  bool is_plain() const;

  /// Whether it is the user's own, from inputs.py.
  bool is_example() const;

  /// Tells input sets apart, within one problem.
  std::string key(const Problem& problem) const;
};

/// From the system's source of randomness: a kernel must not be able to know its inputs.
std::uint64_t fresh_seed();

/// Normal inputs at each of the problem's cases: what is timed.
std::vector<InputSet> timed_sets(const Problem& problem, std::uint64_t seed);

/// The input set, and `count - 1` more like it with other values.
std::vector<InputSet> batch_of(const InputSet& set, int count);

/// What every kernel must pass besides the timed input sets. `extra` holds input sets' names.
std::vector<InputSet> screening_sets(const Problem& problem, const std::vector<std::string>& extra,
                                     std::uint64_t seed);

/// Every family, and more edge cases.
std::vector<InputSet> confirmation_sets(const Problem& problem, std::uint64_t seed);

/// `rescale` multiplies the family's gain, to make the truth fit the output's type.
Fill input_fill(const Problem& problem, const InputSet& set, std::size_t input, double rescale);

/// "x near 1000 with deviation 0.1 (N=13)"
std::string describe_set(const Problem& problem, const InputSet& set);

}  // namespace kevo::gpu
