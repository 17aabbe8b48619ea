#pragma once

#include <sys/types.h>

#include <map>
#include <string>

namespace kevo::test {

/// The live processes that this one started, at any depth. Orphans count too, from the time that
/// this is made.
class Descendants {
 public:
  Descendants();

  /// Each one's name, which Linux cuts to 15 characters.
  std::map<pid_t, std::string> now() const;

  /// Waits for one of this name. Throws if none comes.
  pid_t await(const std::string& name) const;

  /// Waits until none of this name is left, or none at all. False if some stay.
  bool end(const std::string& name = "") const;

 private:
  pid_t self_;
};

}  // namespace kevo::test
