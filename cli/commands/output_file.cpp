#include "cli/commands/output_file.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::cli {

bool is_of_kind(const std::filesystem::path& file, const FileKind& kind) {
  std::array<char, 1024> bytes{};
  std::ifstream in(file, std::ios::binary);
  in.read(bytes.data(), bytes.size());
  const std::string_view head(bytes.data(), static_cast<std::size_t>(in.gcount()));
  return head.starts_with(kind.start) && contains(head, kind.mark);
}

void check_replaceable(const std::filesystem::path& file, const FileKind& kind) {
  std::error_code unreadable;  // writing reports it
  if (!is_regular_file(file, unreadable) || is_empty(file, unreadable) || is_of_kind(file, kind)) {
    return;
  }
  throw Error(
      fmt::format("{} is there already, and is not a {} that kevo wrote. Move it away, or "
                  "give -o another name",
                  file.string(), kind.name));
}

}  // namespace kevo::cli
