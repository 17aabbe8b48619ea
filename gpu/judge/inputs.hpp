// Where an input set's inputs come from: kevo's patterns, the problem's data files, and its
// inputs.cpp.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "gpu/judge/input_sets.hpp"
#include "gpu/judge/tensors.hpp"

namespace kevo::gpu {

/// What one input is filled with.
struct InputValues {
  Fill pattern;
  std::shared_ptr<const HeldTensor> given;  ///< Stands in for the pattern.

  void write(Device& device, const Span& span) const;
};

class InputMaker {
 public:
  InputMaker(Device& device, const Problem& problem, std::optional<Binary> generator);

  /// One for each input. Throws Error if inputs.cpp fails.
  std::vector<InputValues> values(const InputSet& set, double rescale);

  /// Valid inputs of the same shapes, which tell nothing of the input set's.
  std::vector<InputValues> other_values(const InputSet& set) const;

  /// Throws Error unless inputs.cpp makes the same values twice from one seed.
  void check_repeatable(const InputSet& set) const;

 private:
  std::vector<InputValues> make(const InputSet& set, double rescale, bool real_data) const;
  void generate(const InputSet& set, std::vector<InputValues>& values) const;

  Device& device_;
  const Problem& problem_;
  std::optional<Binary> generator_;
  std::map<std::string, std::shared_ptr<const HeldTensor>> files_;  ///< By input.
  std::string last_key_;  ///< A truth asks for one input set many times running.
  std::vector<InputValues> last_values_;
};

}  // namespace kevo::gpu
