// A user with an empty KEVO_HOME and a small CPU problem, who drives the real programs.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/process.hpp"

namespace kevo::test {

/// A kernel for the problem `twice`, y = 2x, whose `run` is `body`.
std::string twice_kernel(const std::string& body);
constexpr const char* right_body = "for (int i = 0; i < N; ++i) a.y[i] = 2 * a.x[i];";
constexpr const char* wrong_body = "for (int i = 0; i < N; ++i) a.y[i] = 3 * a.x[i];";

/// As a model would hand it in.
std::string fenced(const std::string& source);

class Home {
 public:
  Home();
  /// Stops a kevod that a failed test left running.
  ~Home();

  std::unique_ptr<Process> start(const std::string& program, Words arguments = {}) const;
  /// Returns once it is ready.
  std::unique_ptr<Process> start_service() const;

  Outcome kevo(const Words& arguments) const;
  /// Adds --json. Throws unless the exit status is 0.
  Json json(Words arguments) const;

  /// From now on uses copies of the programs, which the test may remove.
  void copy_programs();

  void configure(const std::string& toml) const;
  /// Writes a file outside KEVO_HOME, and returns its path.
  std::string file(const std::string& name, const std::string& content) const;

  ScratchFolder scratch;
  std::filesystem::path home = scratch.path() / "home";
  std::filesystem::path programs;
  std::string problem = scratch.path() / "twice";  ///< Its reference is far slower than need be.
  Words environment;                               ///< Further NAME=VALUE words.
};

}  // namespace kevo::test
