// NVRTC, loaded at run time, so that one build serves every toolkit, and machines that have none.
#pragma once

#include <nvrtc.h>

#include "gpu/toolkit/toolkit.hpp"

namespace kevo::gpu {

/// The library's functions. It is never unloaded.
class Nvrtc {
  void* library_;

  /// Throws Error if it is missing.
  void* symbol(const char* name) const;

 public:
  explicit Nvrtc(const Toolkit& toolkit);

  std::pair<int, int> version() const;
  std::filesystem::path folder() const;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KEVO_NVRTC_FUNCTION(name) \
  decltype(&nvrtc##name) name = reinterpret_cast<decltype(&nvrtc##name)>(symbol("nvrtc" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  KEVO_NVRTC_FUNCTION(CreateProgram);
  KEVO_NVRTC_FUNCTION(DestroyProgram);
  KEVO_NVRTC_FUNCTION(CompileProgram);
  KEVO_NVRTC_FUNCTION(GetProgramLogSize);
  KEVO_NVRTC_FUNCTION(GetProgramLog);
  KEVO_NVRTC_FUNCTION(GetCUBINSize);
  KEVO_NVRTC_FUNCTION(GetCUBIN);
  KEVO_NVRTC_FUNCTION(GetPTXSize);
  KEVO_NVRTC_FUNCTION(GetPTX);
  KEVO_NVRTC_FUNCTION(Version);
#undef KEVO_NVRTC_FUNCTION
};

}  // namespace kevo::gpu
