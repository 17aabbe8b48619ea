#include "cli/mcp/local_files.hpp"

#include <mutex>

#include "cli/commands/commands.hpp"
#include "cli/mcp/rpc.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::mcp {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_path_bytes = 1024;

/// The same place from the working folder, with no link on the way.
fs::path inside_working_folder(const fs::path& path) {
  const fs::path top = fs::current_path();
  std::error_code failure;
  // Dots go first: after a folder that does not exist, they would hide a link from the next step.
  fs::path relative =
      fs::weakly_canonical((top / path).lexically_normal(), failure).lexically_relative(top);
  if (failure) throw Error(fmt::format("cannot use {}: {}", path.string(), failure.message()));
  if (relative.empty() || *relative.begin() == "..") {
    throw Error(fmt::format("{} is outside {}. Give a path inside that folder", path.string(),
                            top.string()));
  }
  return relative;
}

fs::path path_argument(const Json& arguments, const char* name) {
  const std::string text = text_member(arguments, name);
  if (text.empty() || text.size() > max_path_bytes || text.find('\0') != std::string::npos) {
    throw Error(fmt::format("give `{}` a path, as a string", name));
  }
  return inside_working_folder(text);
}

/// `fallback` if it is not given. Any text will do if there are no `choices`.
std::string choice_argument(const Json& arguments, const char* name, const std::string& fallback,
                            const std::vector<std::string>& choices) {
  std::string text = member(arguments, name).is_null() ? fallback : text_member(arguments, name);
  text = shortened(text, 100);
  if (choices.empty() && text.empty()) throw Error(fmt::format("give `{}`, as a string", name));
  if (choices.empty() || std::ranges::count(choices, text) > 0) return text;
  throw Error(fmt::format("`{}` cannot be '{}'; {}", name, text, name_advice(text, choices)));
}

Json string_schema(const char* description) {
  return {{"type", "string"}, {"description", description}};
}

}  // namespace

void offer_file_argument(Json& schema) {
  if (!member(schema, "properties").contains("source")) return;
  schema["properties"]["file"] = string_schema(
      "In place of `source`: the path of a .cu or .cpp file under the project's folder.");
}

Json with_file_read(Json arguments) {
  const bool given = !member(arguments, "file").is_null();
  if (given && !member(arguments, "source").is_null()) {
    throw Error("give `file` or `source`, not both");
  }
  if (given) {
    const fs::path path = path_argument(arguments, "file");
    // Compilers quote what they read, so any other file would become readable through them.
    if (path.extension() != ".cu" && path.extension() != ".cpp") {
      throw Error(path.string() + " is not a .cu or .cpp file");
    }
    if (!fs::is_regular_file(path)) throw Error("there is no file " + fs::absolute(path).string());
    arguments["source"] = cli::file_argument(path);
  }
  arguments.erase("file");
  return arguments;
}

api::ToolInfo export_tool(bool one_problem) {
  Json schema{{"type", "object"}, {"additionalProperties", false}};
  schema["required"] = Json::array({"folder"});
  Json& properties = schema["properties"];
  properties["folder"] = string_schema("The folder to write, under the project's folder.");
  properties["format"] = string_schema(
      "cmake by default. torch adds a PyTorch operator, and the others a benchmark's solution.");
  properties["format"]["enum"] = cli::export_formats();
  if (!one_problem) {
    properties["problem"] = string_schema("The problem's name.");
    schema["required"].push_back("problem");
  }
  return {.name = "export",
          .description =
              "Writes the problem's confirmed champion as a CMake project that does not need kevo, "
              "and gives its confirmed speed-up. It replaces only an earlier export's files.",
          .schema = json_text(schema, -1)};
}

std::string export_champion(cli::Client& client, const Json& arguments,
                            const std::vector<std::string>& problems,
                            const cli::Client::Listener& listener) {
  const std::vector<std::string> names{"problem", "folder", "format"};
  for (const auto& argument : arguments.items()) {
    const std::string name = shortened(argument.key(), 100);
    if (std::ranges::count(names, name) == 0) {
      throw Error(fmt::format("there is no argument '{}'; {}", name, name_advice(name, names)));
    }
  }
  const fs::path folder = path_argument(arguments, "folder");
  const std::string only = problems.size() == 1 ? problems[0] : "";
  const api::ExportRequest request{
      .problem = {choice_argument(arguments, "problem", only, problems)},
      .format = choice_argument(arguments, "format", "cmake", cli::export_formats())};
  const api::Export exported = client.call(api::export_kernel, request, listener);

  static std::mutex writing;  // two exports to one folder would mix their files
  const std::lock_guard lock(writing);
  for (const auto& [name, content] : exported.files) inside_working_folder(folder / name);
  return cli::rendered(cli::write_export(client, folder, exported), /*colour=*/false);
}

}  // namespace kevo::mcp
