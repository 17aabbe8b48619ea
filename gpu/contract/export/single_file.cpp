#include "gpu/contract/export/single_file.hpp"

#include <fmt/format.h>

#include "evo/types/json.hpp"
#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/templates.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// Whatever the text holds, it stays inside the quotes.
std::string python_string(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool plain =
        c == '\n' || c == '\t' || (static_cast<unsigned char>(c) >= ' ' && c != '\\');
    escaped += plain ? std::string(1, c) : c == '\\' ? R"(\\)" : fmt::format("\\x{:02x}", int{c});
  }
  if (!escaped.ends_with('\n')) escaped += '\n';
  return "'''\\\n" + replace_all(escaped, "'''", R"(\'\'\')") + "'''";
}

}  // namespace

std::string single_file_loader(const Problem& problem, Files package,
                               const std::vector<std::string>& modules) {
  package.erase("pyproject.toml");
  Files values = interface_values(problem);
  std::string& files = values["files"];
  for (const auto& [name, text] : package) {
    files += fmt::format("\n_kevo_files[{}] = {}\n", to_text(name), python_string(text));
  }
  values["digest"] = id_of({files});
  values["modules"] = to_text(Json(modules));
  return std::string(trim(fill_export_template("single_file.in", values)));
}

}  // namespace kevo
