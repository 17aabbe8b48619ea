#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "util/files.hpp"

namespace kevo::test {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// A child process, killed if it is still there when this ends.
class Process {
 public:
  /// `command` may begin with NAME=VALUE words, as for env(1).
  explicit Process(Words command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);
  std::string err() const;
  Outcome wait();

 private:
  ScratchFolder output_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

/// Throws if `condition` has not come true within minutes.
void wait_until(const std::string& what, const std::function<bool()>& condition);

}  // namespace kevo::test
