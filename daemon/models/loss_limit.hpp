#pragma once

#include <string>

#include "util/clock.hpp"

namespace kevo {

/// What came of a reply to a prompt for code.
enum class KernelResult {
  unusable,  ///< Refused, cut off, without code, a repeat, or it does not compile.
  wrong,
  right,
};

namespace models {

/// Slows and then stops the spending on a model whose replies give no kernel.
class LossLimit {
 public:
  /// `limit_usd` may be spent after the last kernel that compiled.
  explicit LossLimit(double limit_usd) : limit_usd_(limit_usd) {}

  void spend(double usd, Timestamp now);
  /// `reason` says what was amiss, unless the kernel is right.
  void record(KernelResult result, std::string reason, Timestamp now);
  void reset();

  /// Why no call that can cost `worst_usd` may start, however the calls in flight end. Or empty.
  /// `full_usd` is the worst case of a first attempt.
  std::string trouble(double worst_usd, double full_usd, Timestamp now) const;
  /// Whether such a call may start beside calls in flight that can cost `reserved_usd`.
  bool allows(double worst_usd, double full_usd, double reserved_usd, Timestamp now) const;

 private:
  double lost_usd(Timestamp now) const;
  bool fits(double usd, double full_usd, Timestamp now) const;
  Timestamp delay() const;

  double limit_usd_;
  double lost_usd_ = 0;    ///< Since the last kernel that compiled.
  double useful_usd_ = 0;  ///< Before that.
  bool last_compiled_ = false;
  int misses_ = 0;  ///< Replies since the last right kernel.
  std::string reason_;
  Timestamp last_spent_ = 0;
  Timestamp last_miss_ = 0;
};

}  // namespace models
}  // namespace kevo
