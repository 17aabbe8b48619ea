// Files in the safetensors format. Failures throw Error.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "evo/types/npy.hpp"

namespace kevo {

std::vector<std::string> safetensors_keys(std::string_view bytes);

DataArray read_safetensors(std::string_view bytes, const std::string& key);

}  // namespace kevo
