#pragma once

#include <string>
#include <vector>

#include "evo/replies/answer.hpp"

namespace kevo::replies {

struct FencedBlock {
  std::string tag;  ///< The language, in lower case; empty if none is given.
  Lines lines;      ///< Less the indentation of the opening fence.
  bool closed = false;
};

bool is_fence(std::string_view line);

/// Only the last block can be unclosed.
std::vector<FencedBlock> fenced_blocks(const Lines& lines);

}  // namespace kevo::replies
