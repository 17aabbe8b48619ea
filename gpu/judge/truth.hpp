// What an input set's outputs should be, and how close they must come.
#pragma once

#include <memory>
#include <vector>

#include "gpu/judge/acceptance.hpp"
#include "gpu/judge/reference_runs.hpp"

namespace kevo::gpu {

/// How much work has gone into an allowance. More work only finds more to allow, so a kernel that
/// passes early needs no more.
enum class Effort {
  rough,       ///< One run of the reference: the size of its outputs.
  probed,      ///< Several more: how they respond to rounding the inputs and the products.
  calibrated,  ///< Many more: the reference's own error, and what it leaves unspecified.
};

/// Many right kernels spread a NaN as the baseline does, so for those inputs it is asked early.
inline bool consults_baseline(const InputSet& set, Effort effort) {
  return effort >= (set.family->is_non_finite() ? Effort::probed : Effort::calibrated);
}

struct HeldAlternate {
  Role role;
  HeldTensor values;
};

struct ExpectedOutput {
  ElementType declared = ElementType::f32;
  HeldTensor values;  ///< In f32 where that is as good as exact, which halves the memory.
  std::vector<HeldAlternate> alternates;
  Segments segments;
  Tolerance tolerance;
  Excuses excuses;
  std::int64_t non_finite = 0;  ///< Its elements that are NaN or infinite.

  double min_jump() const { return 2 * tolerance.whole.max; }
  Comparison comparison(Device& device, const Span& got) const;
  Finding check(Device& device, const Span& got) const;
};

struct Truth {
  Effort effort = Effort::rough;
  double rescale = 1;  ///< For `input_fill`.
  /// In the order of `Operands::results`. Empty if the problem's code refuses these inputs.
  std::vector<ExpectedOutput> outputs;
  std::string baseline_remark;  ///< How the baseline does on them, once calibrated.

  /// Keeps each result as an alternate, or only those that are wanted.
  void add_alternates(Device& device, Role role, const std::vector<Operand>& results,
                      const std::function<bool(const Span&)>& is_wanted = {});
  std::int64_t bytes() const;
};

/// What to do for a truth that is known already, with less effort.
struct Refinement {
  Effort effort = Effort::rough;
  double rescale = 1;
  std::span<const Operand> results;  ///< A kernel's. Where the order of ties is free, they set it.
};

/// A rough one, unless it is refined. Throws Error if the reference fails.
Truth compute_truth(const TruthSources& sources, const InputSet& set,
                    const Refinement& refinement = {});

/// What a kernel's tensors and the computing of a truth hold at once at these dims.
std::int64_t truth_working_bytes(const Problem& problem, const DimValues& dims, Effort effort);

}  // namespace kevo::gpu
