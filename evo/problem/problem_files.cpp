#include "evo/problem/problem_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "evo/types/signature.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// Whether kevo would use this file, had it the target's extension.
bool has_other_extension(const Problem& problem, const std::filesystem::path& name) {
  const std::filesystem::path stem = name.parent_path() / name.stem();
  const bool meaningful =
      stem == "reference" || stem == "baseline" || stem.parent_path() == "seeds";
  return meaningful && name.extension() == (problem.target == Target::cuda ? ".cpp" : ".cu") &&
         !problem.files.contains(stem.string() + problem.source_extension());
}

}  // namespace

void FolderSize::add(std::string_view name, std::uintmax_t bytes, std::string_view folder) {
  if (is_data_file(name)) {
    data_bytes_ += bytes;
    if (data_bytes_ <= max_data_bytes) return;
    throw Error(fmt::format("with {}, the data files sent are over the limit of {} MiB",
                            path_in(folder, name), max_data_bytes >> 20U));
  }
  if (bytes > max_file_bytes) {
    throw Error(fmt::format("{} is over the limit of {} MiB a file; move it out of the folder",
                            path_in(folder, name), max_file_bytes >> 20U));
  }
  bytes_ += bytes;
  ++files_;
  if (bytes_ > max_bytes || files_ > max_files) {
    throw Error(fmt::format(
        "{} is over the limit of {} text files and {} MiB; give the problem a folder of its own",
        folder, max_files, max_bytes >> 20U));
  }
}

std::string plain_text(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string plain;
  plain.reserve(text.size());
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') plain += c == '\r' ? '\n' : c;
    previous = c;
  }
  return plain;
}

std::string path_in(std::string_view folder, std::string_view name) {
  return std::filesystem::path(folder) / name;
}

void fail_without_problem_file(std::string_view folder) {
  throw Error(fmt::format("{} is missing; a problem is a folder with that file and a reference",
                          path_in(folder, problem_file)));
}

void check_files(const Problem& problem, std::string_view folder) {
  for (const auto& [name, content] : problem.files) {
    if (!has_other_extension(problem, name)) continue;
    throw Error(fmt::format(
        "{}: the target is {}, whose sources end in {}; rename the file, or "
        "change `target` in {}",
        path_in(folder, name), name_of(problem.target), problem.source_extension(), problem_file));
  }
  const std::string definition = problem.definition_file();
  if (!problem.files.contains(definition)) {
    throw Error(
        fmt::format("{0}{1} is missing; write the operation there as a plain kernel in double, or "
                    "call today's kernel from baseline{1}",
                    path_in(folder, "reference"), problem.source_extension()));
  }
  if (trim(problem.files.at(definition)).empty()) {
    throw Error(fmt::format("{} is empty; write the operation there, or remove it",
                            path_in(folder, definition)));
  }
  if (problem.files.contains("inputs.cpp") && generated_inputs(problem).empty()) {
    throw Error(fmt::format(
        "{} names no input; set some in `void inputs(Args a, uint64_t seed)`, or remove it",
        path_in(folder, "inputs.cpp")));
  }
}

}  // namespace kevo
