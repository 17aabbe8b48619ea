// A problem's dims and `Args` as C++ text: what a kernel is compiled against and a prompt shows.
#pragma once

#include <string>

#include "evo/types/problem.hpp"

namespace kevo {

/// How the source sees the floating tensors.
enum class Flavour {
  kernel,     ///< As declared.
  reference,  ///< As declared, but 16- and 8-bit ones through views that read as double.
  truth,      ///< All as double.
};
constexpr auto names_of(Flavour) {
  return std::array{"kernel", "reference", "truth"};
}

/// "float", "__half", "int32_t"
std::string cpp_type(ElementType type, Target target);

/// `constexpr int NAME = VALUE;`, or `long long` where the value needs it.
std::string constant_declaration(const std::string& name, std::int64_t value);

/// The fixed dims, then `struct Args`: inputs, outputs, `prepared` if there are constants, scalars
/// and dynamic dims, in that order.
std::string signature(const Problem& problem, Flavour flavour = Flavour::kernel);

/// The inputs that `inputs.cpp` names, and so may set, as indices.
std::vector<std::size_t> generated_inputs(const Problem& problem);

/// The problem as `inputs.cpp` sees it: on the CPU, with only those tensors, all of them writable.
Problem generator_view(const Problem& problem);

}  // namespace kevo
