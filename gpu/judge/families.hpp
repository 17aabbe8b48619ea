// A family is a kind of input values. An input set is one draw from a family, at one case.
#pragma once

#include <string>
#include <vector>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Which floating inputs a family's gain multiplies.
enum class Scaled { lead, all, all_but_lead };

/// What a family has an input set for.
enum class Leads {
  usual,       ///< The largest input alone.
  each,        ///< Each input that can take any value.
  each_dim,    ///< Each size that some axis has.
  row_pairs,   ///< Two inputs with the same last axis.
  pairs,       ///< Two inputs that share an axis.
  axis_pairs,  ///< An axis of one input and one of the same size in another.
};

/// The pattern goes to the lead input, its partner and all ranged inputs; the others are normal.
struct Family {
  const char* name;
  const char* description;
  Pattern pattern = Pattern::normal;
  Overlay::Kind overlay = Overlay::Kind::none;
  Placement placement = Placement::start;
  Leads leads = Leads::usual;
  Scaled scaled = Scaled::lead;
  double gain = 1;
  double margin = 1;      ///< Multiplies the allowance, where only gross faults are looked for.
  bool screens = false;   ///< Every kernel meets it, and not only each new source.
  bool at_edges = false;  ///< It also runs at the ends of the dims and at special scalars.

  /// Whether its inputs hold NaN or infinity.
  bool is_non_finite() const { return overlay >= Overlay::Kind::nan; }
  /// Whether it may leave the operation's domain, as 0 / 0 does. A NaN that the reference makes of
  /// such inputs is not demanded, and neither is anything if the reference refuses them.
  bool may_be_undefined() const {
    return is_non_finite() || overlay == Overlay::Kind::zero_runs || gain == 0 ||
           leads == Leads::row_pairs || pattern == Pattern::halves;
  }
};

struct InputSet {
  const Family* family = nullptr;
  std::size_t lead = 0;  ///< An index into the problem's inputs.
  Case values;
  std::uint64_t seed = 0;
  std::string name;  ///< "offset", or "offset:w" when the lead is not the usual one.
  std::size_t lead_axis = 0;
  std::optional<std::size_t> partner;
  std::size_t partner_axis = 0;
  bool by_columns = false;  ///< Outputs that end in the lead's axis are judged column by column.

  /// Whether it is of the family that is timed.
  bool is_plain() const;

  /// Whether it is the user's own, from inputs.py.
  bool is_example() const;

  /// Tells input sets apart, within one problem.
  std::string key(const Problem& problem) const;
};

/// The largest input, preferring those that can take any value.
std::size_t usual_lead(const Problem& problem);

InputSet plain_set(const Problem& problem, const Case& values, std::uint64_t seed);

/// Of every family but the plain one, each family's together and its usual lead's first.
std::vector<InputSet> family_sets(const Problem& problem, const Case& values, std::uint64_t seed);

/// `rescale` multiplies the family's gain, to make the truth fit the output's type.
Fill input_fill(const Problem& problem, const InputSet& set, std::size_t input, double rescale);

/// The most by which the family multiplies any input's normal values.
double largest_gain(const Problem& problem, const InputSet& set, double rescale);

/// How much larger than on normal inputs the terms of an output can be; at least 1.
double amplification(const Problem& problem, const InputSet& set, double rescale);

/// "x near 1000 with deviation 0.1 (N=13)"
std::string describe_set(const Problem& problem, const InputSet& set);

}  // namespace kevo::gpu
