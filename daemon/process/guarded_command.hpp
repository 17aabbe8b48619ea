#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kevo {

/// A user's program, run with no shell. Neither it nor its children outlive this object, or kevod,
/// even after `kill -9`. Nothing here blocks.
class GuardedCommand {
 public:
  /// Throws Error if it cannot be started.
  GuardedCommand(const std::vector<std::string>& arguments,
                 const std::vector<std::string>& environment, std::string_view input);
  ~GuardedCommand();

  /// Takes in what it has written, and says whether it has ended or has written too much.
  bool poll();

  /// Its wait status, once it has ended.
  std::optional<int> status() const;
  const std::string& output() const;
  bool overflowed() const;
  /// How it ended, with its last line: "exited with 3: no such file".
  std::string ending() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kevo
