#include "daemon/judging/source_lines.hpp"

#include <fmt/format.h>

#include <utility>

#include "util/demangle.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo {

int line_of_row(std::string_view row) {
  return leading_number<int>(row.substr(1));
}

std::vector<int> source_lines_of(std::string_view assembly, const std::string& function) {
  std::vector<int> lines;
  bool is_inside = false;
  for (const std::string_view row : split(assembly, '\n')) {
    if (row.starts_with("== ")) is_inside = row.substr(3) == function;
    if (is_inside && row.starts_with('L')) lines.push_back(line_of_row(row));
  }
  return lines;
}

std::string with_source_lines(std::string_view findings, std::string_view assembly,
                              std::string_view source) {
  constexpr std::string_view mark = "+0x";
  constexpr std::size_t instruction_bytes = 16;
  const std::vector<std::string_view> texts = split(source, '\n');
  std::vector<std::string> words;
  for (const std::string_view word : split(findings, ' ')) {
    std::string& shown = words.emplace_back(word);
    const std::size_t at = word.find(mark);
    if (at == std::string_view::npos) continue;
    const std::string function = demangled(std::string(word.substr(0, at)));
    const std::vector<int> lines = source_lines_of(assembly, function);
    const std::size_t index =
        leading_number<std::size_t>(word.substr(at + mark.size()), 16) / instruction_bytes;
    const int line = index < lines.size() ? lines[index] : 0;
    shown = line > 0 && std::cmp_less_equal(line, texts.size())
                ? fmt::format("line {} `{}` in {}", line, shortened(trim(texts[line - 1]), 100),
                              function)
                : function + std::string(word.substr(at));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace kevo
