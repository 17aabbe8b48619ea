#pragma once

#include <random>
#include <string>

#include "util/id.hpp"

namespace kevo::models {

/// When a model that has been failing may be called again. All its calls share the back-off.
class Health {
 public:
  struct Failure {
    std::string trouble;
    bool needs_operator = false;  ///< Pauses the model at once.
    std::int64_t hint_ms = 0;     ///< The wait that the server asked for.
    Timestamp started = 0;        ///< Of the attempt.
  };

  void fail(Failure failure, Timestamp now);
  void recover();

  bool may_call(Timestamp now) const { return now >= resume_at_; }
  /// A paused model gets one call at a time, as a probe.
  bool is_paused() const;
  /// Empty unless the last attempt failed.
  const std::string& trouble() const { return trouble_; }

 private:
  std::string trouble_;
  int failures_ = 0;  ///< In a row.
  bool needs_operator_ = false;
  Timestamp last_failure_ = 0;
  Timestamp resume_at_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace kevo::models
