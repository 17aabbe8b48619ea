#pragma once

#include <cstdint>
#include <vector>

#include "daemon/models/model_settings.hpp"

namespace kevo::models {

/// The caps on output that a model's latest replies needed, oldest first.
using OutputNeeds = std::vector<std::int64_t>;

/// Chooses a model's cap on output tokens. Only the tokens used are billed, while a reply that is
/// cut off is paid for and useless, so the cap errs high.
class OutputCap {
 public:
  explicit OutputCap(const ModelSettings& model);

  /// Enough for every recent reply, as far as the settings, the server and the window allow.
  std::int64_t preferred(const OutputNeeds& needs, std::int64_t prompt_bytes) const;
  /// Enough for most recent replies. The end of a budget is used with a cap no lower than this.
  std::int64_t minimum(const OutputNeeds& needs, std::int64_t prompt_bytes) const;

  /// After the server refused `cap`. False if no useful lower cap is left to try.
  bool lower_below(std::int64_t cap);

 private:
  std::int64_t configured_;
  std::int64_t window_;
  int raises_;
  std::int64_t limit_;  ///< From `cap_raises`, or from the server's refusals.
  bool enforced_;       ///< False for a program, which is told no cap.
};

}  // namespace kevo::models
