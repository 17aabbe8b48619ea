#pragma once

#include <string_view>

#include "daemon/models/outcome.hpp"

namespace kevo::models {

/// One try at a call. It never blocks, and its destructor abandons whatever is left of it.
class Attempt {
 public:
  Attempt() = default;
  virtual ~Attempt() = default;
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  /// Takes in what has arrived, and says whether that is all.
  virtual bool poll() = 0;
  /// Called once: after `poll` has said so, or earlier with the reason for not waiting.
  virtual Outcome finish(std::string_view interruption) = 0;
};

}  // namespace kevo::models
