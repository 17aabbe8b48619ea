#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "daemon/models/model_settings.hpp"
#include "daemon/models/outcome.hpp"
#include "daemon/models/wire/document.hpp"

namespace kevo::models {

/// Reads what a coding agent prints: one event in JSON on each line. Other lines are passed over.
class Transcript {
 public:
  explicit Transcript(CodingAgent agent) : agent_(agent) {}

  /// `output` is all that it has printed so far.
  void read(std::string_view output);

  bool has_begun() const { return begun_; }
  int tool_calls() const { return tool_calls_; }
  /// Set once it has said how its work ended.
  const std::optional<Outcome>& outcome() const { return outcome_; }

 private:
  void read_claude_code(const Node& event);
  Outcome claude_code_outcome(const Node& result) const;
  void read_codex(const Node& event);

  CodingAgent agent_;
  std::size_t read_bytes_ = 0;
  bool begun_ = false;
  int tool_calls_ = 0;
  std::string message_;           ///< Codex's latest.
  std::string error_;             ///< Claude Code's word for what its latest message reports.
  std::optional<double> resets_;  ///< When Claude Code's usage limit ends, in seconds since 1970.
  std::optional<Outcome> outcome_;
};

}  // namespace kevo::models
