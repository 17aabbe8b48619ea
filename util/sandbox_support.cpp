#include "util/sandbox_support.hpp"

#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

namespace kevo {
namespace {

constexpr const char* unconfined_variable = "KEVO_ALLOW_UNCONFINED";

}  // namespace

int landlock_version() {
  constexpr long create_ruleset = 444;
  constexpr unsigned ask_for_version = 1;
  return std::max(0, static_cast<int>(syscall(create_ruleset, nullptr, 0, ask_for_version)));
}

bool has_seccomp_filters() {
  // Only a Linux that takes filters gets as far as reading this one, which is missing.
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, nullptr) < 0 &&
         errno == EFAULT;
}

std::string sandbox_gaps() {
  const bool hides_files = landlock_version() > 0;
  if (has_seccomp_filters()) {
    return hides_files ? ""
                       : "this machine has no Landlock, so model-written code can read your files, "
                         "and a CUDA kernel's host code can change them";
  }
  return hides_files ? "this machine has no seccomp filters, so model-written code can use the "
                       "network and signal your processes"
                     : "this machine has neither Landlock nor seccomp filters, so model-written "
                       "code can do all that you can";
}

void allow_unconfined_in_environment() {
  setenv(unconfined_variable, "1", 1);
}

bool environment_allows_unconfined() {
  const char* value = std::getenv(unconfined_variable);
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace kevo
