// The pieces from which both the judged unit and the export are put together, so that they agree.
#pragma once

#include <string>
#include <vector>

#include "evo/types/kernel.hpp"
#include "evo/types/signature.hpp"

namespace kevo {

/// The headers under `prelude/`, by file name.
const Files& prelude_files();

/// The alignment that a kernel may assume of every tensor.
constexpr int tensor_alignment(Target target) {
  return target == Target::cuda ? 256 : 16;
}

/// The same for one tensor, which may have a promise of its own.
inline int tensor_alignment(const Tensor& tensor, Target target) {
  return tensor.align != 0 ? tensor.align : tensor_alignment(target);
}

/// Whether the kernel has a `prepare` step, and so a `PREPARED_BYTES`.
bool has_prepare(const Problem& problem, std::string_view source);

/// What nvcc or g++ is given for a kernel, besides the architecture.
std::vector<std::string> kernel_flags(Target target);

/// Appends flags that are separated by spaces.
void append_words(std::vector<std::string>& command, std::string_view flags);

/// "-gencode=arch=compute_90a,code=sm_90a"
std::string gencode_flag(const std::string& architecture);

/// `reference` for the problem's own reference, which is also generation 0.
Flavour flavour_of(const Problem& problem, const Candidate& candidate);

/// The prelude's headers that `code` needs, which include nothing themselves.
std::vector<std::string> prelude_headers(Target target, std::string_view code);

/// The fixed dims and the knobs, by name. Throws Error on a malformed knob.
DimValues kernel_constants(const Problem& problem, const Candidate& candidate);

/// The fixed dims, `Args` and the knobs' values. Throws Error on a malformed knob.
std::string declarations(const Problem& problem, const Candidate& candidate, Flavour flavour);

/// The source with parentheses round the kernel of each LAUNCH whose template arguments hold a
/// comma, which would otherwise split the macro's argument. Lines keep their numbers.
std::string guard_launches(std::string source);

}  // namespace kevo
