#pragma once

#include <string>
#include <vector>

#include "evo/types/problem.hpp"

namespace kevo {

/// One `[[workers]]` entry of kevo.toml.
struct WorkerGroup {
  Target target = Target::cuda;
  int count = 0;                      ///< 0 means one for each local GPU, and otherwise one.
  std::vector<std::string> devices;   ///< Local GPUs, as CUDA_VISIBLE_DEVICES names them.
  std::vector<std::string> launcher;  ///< Goes before the worker's path.
  std::string programs;               ///< The workers' folder where the launcher runs them.
  std::vector<std::string> problems;  ///< Those that are to be judged on this group's model.

  bool operator==(const WorkerGroup&) const = default;
};

/// The `[judge]` table of kevo.toml, and the `[[workers]]`.
struct JudgeSettings {
  int compilers = 0;               ///< Compilations at once; 0 means one fewer than the cores.
  double compile_seconds = 60;     ///< For one compilation.
  double run_seconds = 10;         ///< For one run of a kernel.
  double sanitizer_seconds = 30;   ///< For each sanitizer tool; past it, "not checked".
  bool allow_unconfined = false;   ///< Go on where the machine cannot sandbox untrusted code.
  std::string python = "python3";  ///< The interpreter that has PyTorch, for `baseline.py`.
  bool yield = false;  ///< To another process on a GPU. kevo.toml turns it on unless it says not.
  std::vector<WorkerGroup> workers;  ///< A target with none has one group of defaults.

  bool operator==(const JudgeSettings&) const = default;
};

}  // namespace kevo
