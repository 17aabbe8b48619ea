// The headers that a kernel may include besides its compiler's: kevo's library, as `kevo/NAME.cuh`,
// and those of the problem's header folders. A build and an export get copies of the same ones.
#pragma once

#include <string_view>

#include "evo/types/environment.hpp"

namespace kevo {

/// The files of `etc/include/kevo`, which are built into the program.
const Files& library_files();

/// The library needs string operands in inline assembly, which the oldest supported toolkit lacks.
inline bool compiles_library(const Environment& where) {
  return where.target == Target::cuda && where.compiler != "NVRTC 12.4";
}

/// Changes with any of its files.
const Id& library_version();

/// That if `source` includes the library, and otherwise empty.
Id library_version_for(std::string_view source);

/// Changes with the text, and with kevo's library if the text includes it.
Id header_hash(std::string_view text);

/// The headers that `source` leads to, whatever `#if` surrounds an `#include`, by the names under
/// which they are included. Throws Error if one has changed since the problem was read.
Files included_headers(const Problem& problem, std::string_view source);

}  // namespace kevo
