#pragma once

#include <string>

namespace kevo::systemd {

/// Sends spdlog's lines to the journal if standard error leads there, and else to standard error.
void open_log();

/// A line of the log, with fields for `journalctl KEVO_PROBLEM=softmax`. Empty ones are left out.
struct LogEntry {
  bool is_warning = false;
  std::string message;
  std::string event;
  std::string problem;
  std::string kernel;
};

void log(const LogEntry& entry);

}  // namespace kevo::systemd
