#include "evo/replies/answer.hpp"

#include <cctype>

#include "util/text.hpp"

namespace kevo::replies {

Lines lines_of(std::string_view text) {
  Lines lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    while (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::string joined(const Lines& lines) {
  std::string text;
  for (const std::string_view line : lines) text.append(line).push_back('\n');
  return text;
}

std::string_view answer_in(std::string_view reply) {
  // Some chat templates put the opening tag in the prompt, so only the closing one is reliable.
  constexpr std::string_view closing = "</think>";
  const std::size_t at = reply.rfind(closing);
  if (at != std::string_view::npos) reply.remove_prefix(at + closing.size());
  return trim(reply).starts_with("<think>") ? std::string_view() : reply;
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace kevo::replies
