#pragma once

#include <cstdlib>

#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"

namespace kevo::test {

/// A user whose kevo.toml names KEVO_TEST_PYTHON, or else python3.
class TorchHome : public Home {
 public:
  TorchHome() { configure("[judge]\npython = '" + python + "'\n"); }

  /// If so the test is marked as skipped, and should return.
  bool lacks_pytorch() const {
    const std::string look = "import importlib.util as u; exit(not u.find_spec('torch'))";
    const bool lacks = Process({python, "-c", look}).wait().status != 0;
    if (lacks) mark_skipped("it needs PyTorch in python3, or in the Python at KEVO_TEST_PYTHON");
    return lacks;
  }

  const char* named_python = std::getenv("KEVO_TEST_PYTHON");
  std::string python = named_python != nullptr ? named_python : "python3";
};

}  // namespace kevo::test
