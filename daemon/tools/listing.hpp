// Reads a kernel's assembly, in the form that gpu::Compiled describes.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace kevo::tools {

constexpr const char* no_disassembler =
    "There is no SASS, because nvdisasm is not installed. It comes with the CUDA Toolkit, and as "
    "the wheel nvidia-cuda-nvdisasm.";

struct ListingFilter {
  std::string words;  ///< With commas between. An instruction must hold one, in either case.
  std::int64_t first_line = 0;
  std::int64_t last_line = std::numeric_limits<std::int64_t>::max();
  std::int64_t page = 1;
};

std::string listing_page(std::string_view assembly, const ListingFilter& filter);

}  // namespace kevo::tools
