// A Home on the pretended machine of stand_ins/machine.hpp, with the real kevo and kevod.
#pragma once

#include "tests/daemon/driver/home.hpp"

namespace kevo::test {

/// The setting for working hours, counted from the present one in UTC.
std::string hours_from_now(int first, int last);

class GpuHome : public Home {
 public:
  /// Starts with the one GPU "GPU-a", a Big, and with `problem` as a CUDA problem.
  GpuHome();

  /// Changes a file of the machine, all at once.
  void set(const std::string& name, const std::string& content) const;
  void unset(const std::string& name) const;
  bool has(const std::string& name) const { return exists(machine_ / name); }
  /// Empty if the machine has no such file.
  std::string get(const std::string& name) const {
    return has(name) ? read_file(machine_ / name) : "";
  }

  /// Makes a CUDA problem, and returns its folder.
  std::string new_problem(const std::string& name) const;

  /// Returns the kernel's id.
  std::string submit(const std::string& text) const;
  /// Waits for it to be judged, and returns its time.
  double time_of(const std::string& id) const;

  /// The live processes that have opened the GPU.
  int contexts_on(const std::string& uuid) const;
  /// The first problem's part of `kevo status`.
  Json problem_status() const;
  void wait_for_state(const std::string& state) const;

 private:
  std::filesystem::path machine_ = scratch.path() / "machine";
};

}  // namespace kevo::test
