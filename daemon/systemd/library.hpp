// The machine's own libsystemd, opened when first used, so that kevo builds and runs without one.
#pragma once

#include <cerrno>

namespace kevo::systemd {

/// Null if the library or the function is missing.
void* library_function(const char* name);

/// A function of libsystemd with these parameters. If it is missing, a call returns -ENOSYS.
template <class... Parameters>
struct Function {
  const char* name;

  int operator()(Parameters... arguments) const {
    const auto function = reinterpret_cast<int (*)(Parameters...)>(library_function(name));
    return function != nullptr ? function(arguments...) : -ENOSYS;
  }
};

}  // namespace kevo::systemd
