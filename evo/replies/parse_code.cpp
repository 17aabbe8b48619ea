#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "evo/replies/completeness.hpp"
#include "evo/replies/edits.hpp"
#include "evo/replies/fences.hpp"
#include "evo/replies/reply_parser.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using namespace replies;

struct Entry {
  std::string_view name;
  std::string_view declaration;
};

Entry entry_of(Target target) {
  if (target == Target::cpu) return {"run", "void run(Args a)"};
  return {"plan", "__host__ __device__ void plan(Plan& p, Args a)"};
}

bool is_cpp(const FencedBlock& block) {
  constexpr std::array tags{"", "cuda", "cu", "cpp", "c++", "cxx", "cc", "cuda-cpp", "cuda-c++"};
  return std::ranges::find(tags, block.tag) != tags.end();
}

struct WholeFile {
  ParsedCode code;
  std::size_t last_line = 0;  ///< Its index in the reply.
};

/// The blocks that could be a whole file, the likeliest first: later ones supersede drafts.
std::vector<WholeFile> whole_files(const std::vector<FencedBlock>& blocks) {
  std::vector<WholeFile> files;
  std::vector<WholeFile> otherwise_tagged;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    if (block->lines.empty() || has_edits(block->lines) || block->tag == "diff") continue;
    WholeFile file{.code = {.source = joined(block->lines)}, .last_line = block->last_line};
    if (!block->closed && !looks_like_source(file.code.source)) continue;
    (is_cpp(*block) ? files : otherwise_tagged).push_back(std::move(file));
  }
  files.insert(files.end(), otherwise_tagged.begin(), otherwise_tagged.end());
  return files;
}

WholeFile whole_file(const Lines& lines, const Entry& entry) {
  std::vector<FencedBlock> blocks = split_markdown(lines).blocks;
  if (blocks.empty() && looks_like_source(joined(lines))) {
    blocks.push_back({.lines = lines, .closed = true});
  }
  const std::vector<WholeFile> files = whole_files(blocks);
  for (const WholeFile& file : files) {
    if (defines_entry(file.code.source, entry.name)) return file;
  }
  if (!blocks.empty() && !blocks.back().closed && !blocks.back().lines.empty()) {
    return {{.fault = "The reply is truncated: its code block is never closed. Write less."}};
  }
  if (!files.empty()) return files.front();  // `checked` says what it lacks.
  return {{.fault = "The reply has no code. Send the whole file in one fenced ```cpp block."}};
}

ParsedCode checked(ParsedCode code, std::string_view parent, const Entry& entry) {
  if (!code.fault.empty()) return code;
  if (const auto placeholder = find_placeholder(code.source, parent)) {
    return {.fault = fmt::format("The code has the placeholder `{}`. Write out what it stands for.",
                                 shortened(*placeholder, 200))};
  }
  if (!defines_entry(code.source, entry.name)) {
    return {.fault = fmt::format("The code does not define `{}`. Send the whole file in one block.",
                                 entry.declaration)};
  }
  if (trim(code.source) == trim(joined(lines_of(parent)))) {
    return {.fault = "The reply changes nothing: the source is the same as before."};
  }
  return code;
}

}  // namespace

ParsedCode parse_code(std::string_view reply, std::string_view parent, Target target) {
  const std::string answer = answer_in(reply);
  const Lines lines = lines_of(answer);
  const Entry entry = entry_of(target);
  const WholeFile file = whole_file(lines, entry);
  ParsedCode whole = checked(file.code, parent, entry);
  if (!has_edits(lines)) return whole;

  ParsedCode edited = checked(apply_edits(lines, parent), parent, entry);
  if (!whole.fault.empty() || quotes(whole.source, parent)) return edited;
  if (!edited.fault.empty()) return whole;
  // Both would do, and the later one is the model's last word, unless it only shows the result.
  const Lines after_file(lines.begin() + static_cast<std::ptrdiff_t>(file.last_line), lines.end());
  return has_edits(after_file) || quotes(whole.source, edited.source) ? edited : whole;
}

}  // namespace kevo
