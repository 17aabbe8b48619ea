#pragma once

#include <string>
#include <vector>

namespace kevo {

/// The `[judge]` table of kevo.toml.
struct JudgeSettings {
  int compilers = 0;               ///< Compilations at once; 0 means one fewer than the cores.
  double compile_seconds = 60;     ///< For one compilation.
  double run_seconds = 10;         ///< For one run of a kernel.
  double sanitizer_seconds = 30;   ///< For each sanitizer tool; past it, "not checked".
  bool allow_unconfined = false;   ///< Go on where the machine cannot sandbox untrusted code.
  std::string python = "python3";  ///< The interpreter that has PyTorch, for `baseline.py`.
};

}  // namespace kevo
