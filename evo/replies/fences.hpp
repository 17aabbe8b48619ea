// Fenced code as models write it. That is looser than CommonMark, which finds no code after a fence
// that ends a line of prose, follows an HTML tag, or is indented further than its code.
#pragma once

#include <string>
#include <vector>

#include "evo/replies/answer.hpp"

namespace kevo::replies {

struct FencedBlock {
  std::string tag;  ///< The language, in lower case; empty if none is given.
  Lines lines;      ///< Less the indentation of the opening fence.
  bool closed = false;
  std::size_t last_line = 0;  ///< Its index in the whole text.
};

struct Markdown {
  std::vector<FencedBlock> blocks;
  Lines prose;  ///< All that is outside the blocks.
};

Markdown split_markdown(const Lines& lines);

}  // namespace kevo::replies
