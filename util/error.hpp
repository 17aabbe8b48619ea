#pragma once

#include <stdexcept>

namespace kevo {

/// A failure to show the user as it is: the message names the cause and, where there is one, the
/// fix. A kernel's faults are verdicts, not errors.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kevo
