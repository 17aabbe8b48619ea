#pragma once

#include <map>
#include <string>

namespace kevo {

/// Shares effort among named arms by recent gain for cost. Costs and gains are reported apart, as
/// they arrive. The past fades, so an arm that is left alone drifts back to the average.
struct Bandit {
  struct Arm {
    double gain = 0;
    double cost = 0;
  };
  std::map<std::string, Arm> arms;
  double charges = 0;  ///< Their number, faded like the rest.

  void charge(const std::string& arm, double cost);
  void reward(const std::string& arm, double gain);

  /// The arm's claim on the next step: 1 for an average or unknown arm, and never 0.
  double weight(const std::string& arm) const;
};

}  // namespace kevo
