// A problem's data files on the device.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gpu/judge/tensors.hpp"

namespace kevo::gpu {

struct DataInput {
  std::string source;
  std::shared_ptr<const HeldTensor> tensor;  ///< Dense, and of the input's type.
  std::vector<double> sentinels;  ///< Its least and greatest values, if they are frequent.
  bool is_mask = false;           ///< It holds nothing else.
};

class DataInputs {
 public:
  /// Throws Error if a file is missing, has changed, or holds what its input's type cannot.
  DataInputs(Device& device, const Problem& problem);

  /// Null if the input has no data at these dims.
  const DataInput* find(const Tensor& input, const Case& values) const;

 private:
  std::vector<Case> cases_;
  std::map<std::pair<std::string, std::string>, DataInput> loaded_;  ///< By input and source.
};

}  // namespace kevo::gpu
