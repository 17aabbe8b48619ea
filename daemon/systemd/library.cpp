#include "daemon/systemd/library.hpp"

#include <dlfcn.h>

namespace kevo::systemd {

void* library_function(const char* name) {
  static void* const library = dlopen("libsystemd.so.0", RTLD_NOW);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

}  // namespace kevo::systemd
