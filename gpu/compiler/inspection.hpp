// What compilers and the disassembler say of a kernel, cut down for a reader. Compiled describes
// the form of a listing.
#pragma once

#include <string>
#include <string_view>

namespace kevo::gpu {

/// From the log of `ptxas -v`: a line for each of the kernel's functions.
std::string resource_report(std::string_view log);

/// From `nvdisasm -c -gi`. Instructions keep their order, so the nth is at byte 16 n.
std::string sass_listing(std::string_view disassembly);

/// Both from g++'s `-fopt-info-vec`.
std::string vectorised_loops(std::string_view log);
std::string unvectorised_loops(std::string_view log);

/// From `g++ -S -g1`.
std::string x86_listing(std::string_view assembly);

}  // namespace kevo::gpu
