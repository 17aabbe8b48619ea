// A real kevod whose compiler, device and model are kevo-stand-in, and what the benchmarks of
// the archive share.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/protocol/socket.hpp"
#include "evo/types/json.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/files.hpp"

namespace kevo::bench {

using Words = std::vector<std::string>;

constexpr const char* rig_problem = "cpu_softmax";
constexpr double usd_per_byte = 1e-6;

class KevodGone : public Error {
 public:
  using Error::Error;
};

class Rig {
 public:
  /// `home` is the KEVO_HOME; with none, a scratch folder.
  explicit Rig(const std::filesystem::path& home = {});
  ~Rig();

  const std::filesystem::path& home() const { return home_; }
  std::filesystem::path archive() const { return home_ / "archive"; }
  /// A line for each call of the model: the prompt's hash, and the bytes in and out.
  std::filesystem::path call_log() const { return scratch_.path() / "calls"; }
  std::filesystem::path scratch() const { return scratch_.path(); }

  void set_budget(double usd) const;
  /// From the next `launch` on; see faulty_disk.cpp. The disk is full while `full_marker` exists.
  void use_faulty_disk();
  std::filesystem::path full_marker() const { return scratch_.path() / "full"; }

  /// As a service. Returns at once.
  void launch();
  /// Until it answers. This and `ask` throw KevodGone if it has ended.
  void connect();
  void start();
  Json ask(const std::string& command, Json request);
  /// Sends the signal and waits for the end. Throws Error if it had ended in another way.
  void end(int signal);
  pid_t pid() const { return pid_; }

  /// Runs the real `kevo`, and throws Error unless it succeeds.
  void kevo(Words arguments) const;

  std::int64_t verdicts();
  /// Throws Error unless `verify` is clean. Returns its answer.
  Json verify();

 private:
  pid_t spawn(const Words& command, Words environment, const std::filesystem::path& log) const;

  ScratchFolder scratch_;
  std::filesystem::path home_;
  Words environment_;
  pid_t pid_ = 0;
  std::optional<control::Channel> channel_;
};

double seconds_since(Clock::time_point start);
/// Throws Error with the claim if it does not hold, or has not come to hold within minutes.
void insist(bool holds, const std::string& claim);
void wait_until(const std::string& claim, const std::function<bool()>& holds);

/// By name, without the dashes; a flag's value is empty.
using Given = std::map<std::string, std::string>;
int count_given(const Given& given, const std::string& name, int otherwise);

/// Takes the options that `usage` names. Returns the exit status: 0 done, 1 failed, 2 wrong usage.
int run_with_options(int argc, char** argv, std::string_view usage, void (*run)(const Given&));

}  // namespace kevo::bench
