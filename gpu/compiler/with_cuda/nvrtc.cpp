#include "gpu/compiler/with_cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "util/error.hpp"

namespace kevo::gpu {
namespace {

/// A distribution's toolkit keeps its libraries on the loader's path.
void* open_from(const Toolkit& toolkit, const std::string& name) {
  const std::filesystem::path own = toolkit.libraries() / name;
  return dlopen(exists(own) ? own.c_str() : name.c_str(), RTLD_NOW);
}

void* open_nvrtc(const Toolkit& toolkit) {
  // NVRTC asks for this one by name, and would not find it outside the loader's path.
  open_from(toolkit, fmt::format("libnvrtc-builtins.so.{}.{}", toolkit.major, toolkit.minor));
  void* library = open_from(toolkit, fmt::format("libnvrtc.so.{}", toolkit.major));
  if (library == nullptr) {
    throw Error(fmt::format(
        "the CUDA Toolkit in {} has no NVRTC: {}. Install it, or set CUDA_HOME to another toolkit",
        toolkit.root.string(), dlerror()));
  }
  return library;
}

}  // namespace

Nvrtc::Nvrtc(const Toolkit& toolkit) : library_(open_nvrtc(toolkit)) {}

void* Nvrtc::symbol(const char* name) const {
  void* found = dlsym(library_, name);
  if (found == nullptr) throw Error(fmt::format("NVRTC has no {}", name));
  return found;
}

std::pair<int, int> Nvrtc::version() const {
  std::pair<int, int> numbers;
  Version(&numbers.first, &numbers.second);
  return numbers;
}

std::filesystem::path Nvrtc::folder() const {
  Dl_info place{};
  dladdr(symbol("nvrtcVersion"), &place);
  return std::filesystem::canonical(place.dli_fname).parent_path();
}

}  // namespace kevo::gpu
