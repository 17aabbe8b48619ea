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

/// The closed blocks that could be a whole file, the likeliest first: later ones supersede drafts.
std::vector<std::string> whole_files(const std::vector<FencedBlock>& blocks) {
  std::vector<std::string> files;
  std::vector<std::string> tagged_c;
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    if (!block->closed || block->lines.empty() || has_edits(block->lines)) continue;
    if (is_cpp(*block)) files.push_back(joined(block->lines));
    if (block->tag == "c") tagged_c.push_back(joined(block->lines));
  }
  files.insert(files.end(), tagged_c.begin(), tagged_c.end());
  return files;
}

ParsedCode whole_file(const Lines& lines, const Entry& entry) {
  const std::vector<FencedBlock> blocks = fenced_blocks(lines);
  const std::vector<std::string> files = whole_files(blocks);
  for (const std::string& file : files) {
    if (defines_entry(file, entry.name)) return {.source = file};
  }
  if (!blocks.empty() && !blocks.back().closed) {
    return {.fault = "The reply is truncated: its code block is never closed. Write less."};
  }
  if (!files.empty()) return {.source = files.front()};  // `checked` says what it lacks.
  return {.fault = "The reply has no code. Send the whole file in one fenced ```cpp block."};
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
  const Lines lines = lines_of(answer_in(reply));
  const Entry entry = entry_of(target);
  if (!has_edits(lines)) return checked(whole_file(lines, entry), parent, entry);

  // Beside edits, a plain block is most often a quotation, so it is only the second choice.
  ParsedCode edited = checked(apply_edits(lines, parent), parent, entry);
  if (edited.fault.empty()) return edited;
  ParsedCode whole = checked(whole_file(lines, entry), parent, entry);
  const bool usable = whole.fault.empty() && parent.find(trim(whole.source)) == std::string::npos;
  return usable ? whole : edited;
}

}  // namespace kevo
