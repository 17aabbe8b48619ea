// Where an input set's values come from. Each of these overrides those before it: kevo's patterns,
// the problem's data files, its inputs.cpp, `inputs` of its inputs.py, and `example` of that file.
#pragma once

#include <memory>
#include <optional>

#include "gpu/judge/data_inputs.hpp"
#include "gpu/judge/input_sets.hpp"
#include "gpu/torch/torch_programs.hpp"

namespace kevo::gpu {

/// What one input is filled with.
struct InputValues {
  Fill pattern;
  std::shared_ptr<const HeldTensor> given;  ///< Stands in for the pattern.
  std::string origin;                       ///< The file that `given` comes from.

  void write(Device& device, const Span& span) const;
};

/// Throws Error where the problem's own files fail.
class InputMaker {
 public:
  InputMaker(Device& device, const Problem& problem, std::optional<Binary> generator,
             const WorkerLimits& limits);

  /// One for each input.
  std::vector<InputValues> values(const InputSet& set, double rescale);

  /// The same, made anew. Without `real_data`, only what keeps the inputs valid is taken over.
  std::vector<InputValues> make(const InputSet& set, double rescale, bool real_data = true) const;

  /// Valid inputs of the same shapes, which tell nothing of the input set's.
  std::vector<InputValues> other_values(const InputSet& set) const;

 private:
  Span hold_for_rewriting(const InputSet& set, std::size_t input, InputValues& values) const;
  void run_native(const InputSet& set, std::vector<InputValues>& values) const;
  void run_python(const std::string& function, const InputSet& set, bool timed,
                  std::vector<InputValues>& values) const;

  Device& device_;
  const Problem& problem_;
  std::optional<Binary> generator_;
  std::unique_ptr<TorchGenerator> python_;
  DataInputs data_;
  std::string last_key_;  ///< A truth asks for one input set many times running.
  std::vector<InputValues> last_values_;
};

}  // namespace kevo::gpu
