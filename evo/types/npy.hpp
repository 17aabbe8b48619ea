// NumPy's array files, and the base64 in which a problem carries them. Failures throw Error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "evo/types/element_type.hpp"

namespace kevo {

struct DataArray {
  ElementType type = ElementType::f32;
  std::vector<std::int64_t> shape;
  std::string_view elements;  ///< Row-major, inside the bytes that it was read from.

  /// Whether there are just as many elements as the shape says.
  bool is_whole() const;
};

DataArray read_npy(std::string_view bytes);

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

}  // namespace kevo
