#include "evo/problem/data_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "evo/problem/problem_files.hpp"
#include "evo/problem/workloads.hpp"
#include "evo/types/expression.hpp"
#include "evo/types/given_data.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

void check_fit(const Tensor& input, const DataArray& array, const DimValues& dims) {
  const std::vector<std::int64_t> extents = extents_of(input, dims);
  if (array.shape != extents) {
    throw Error(fmt::format("its shape is [{}], and that of {} is [{}]; make them agree",
                            fmt::join(array.shape, ", "), input.name, fmt::join(extents, ", ")));
  }
  if (is_floating(array.type) && !is_floating(input.type)) {
    throw Error(fmt::format("it holds {}, and {} is {}; save it as integers", name_of(array.type),
                            input.name, name_of(input.type)));
  }
}

class DataFileParser {
 public:
  explicit DataFileParser(Problem& problem) : problem_(problem), reader_(problem) {}

  /// The source that the setting names, once it is known to fit.
  std::string parse_source(const Setting& setting, const Tensor& input, const DimValues& dims) {
    const std::string file = take_file(setting);
    std::string source = file + setting.text().substr(file_of_source(setting.text()).size());
    reading(setting, [&] { check_fit(input, reader_.read(input, source), dims); });
    return source;
  }

  /// A table of sources by input, or one safetensors file whose keys are the inputs' names.
  void parse_case_files(const Setting& files, Case& workload) {
    std::vector<std::string> names;
    names.reserve(problem_.inputs.size());
    for (const Tensor& input : problem_.inputs) names.push_back(input.name);
    if (files.is_text()) {
      keep_those_in(files, names);
    } else {
      files.allow_keys(names);
    }
    for (const Tensor& input : problem_.inputs) {
      if (std::ranges::count(names, input.name) == 0) continue;
      const Setting* source = files.is_text() ? &files : files.find(input.name);
      if (source != nullptr)
        workload.files[input.name] = parse_source(*source, input, workload.dims);
    }
  }

  std::string digest() { return reader_.digest(); }

 private:
  template <class Read>
  static void reading(const Setting& setting, Read read) {
    try {
      read();
    } catch (const Error& error) {
      setting.fail(fmt::format("{}: {}", setting.text(), error.what()));
    }
  }

  std::string take_file(const Setting& setting) {
    std::string file = std::filesystem::path(file_of_source(setting.text())).lexically_normal();
    if (!is_data_file(file) || !problem_.files.contains(file)) {
      setting.fail(fmt::format(
          "'{}' is not a .npy or .safetensors file in the problem's folder; link or copy it there",
          file));
    }
    problem_.data.emplace(file, problem_.files.at(file));
    return file;
  }

  void keep_those_in(const Setting& setting, std::vector<std::string>& names) {
    if (!setting.text().ends_with(".safetensors")) {
      setting.fail("files is one .safetensors file, or a table such as { x = \"x.npy\" }");
    }
    const std::string file = take_file(setting);
    std::vector<std::string> keys;
    reading(setting, [&] { keys = reader_.keys(file); });
    std::erase_if(names, [&](const auto& name) { return std::ranges::count(keys, name) == 0; });
    if (!names.empty()) return;
    setting.fail(
        fmt::format("{0} has no tensor with an input's name; write {{ {1} = \"{0}:KEY\" }}", file,
                    problem_.inputs.front().name));
  }

  Problem& problem_;
  DataReader reader_;
};

}  // namespace

void take_data_files(const Setting& file, Problem& problem) {
  DataFileParser parser(problem);
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    if (const Setting* source = file.at("inputs").items()[i].find("file")) {
      Tensor& input = problem.inputs[i];
      input.file = parser.parse_source(*source, input, problem.cases.front().dims);
    }
  }
  const Setting* cases = file.find("cases");
  auto timed = problem.cases.begin();
  auto untimed = problem.untimed_cases.begin();
  for (std::size_t c = 0; cases != nullptr && c < cases->items().size(); ++c) {
    const Setting& table = cases->items()[c];
    Case& workload = is_timed_case(table) ? *timed++ : *untimed++;
    if (const Setting* files = table.find("files")) parser.parse_case_files(*files, workload);
  }
  problem.data_digest = parser.digest();
  std::erase_if(problem.files, [](const auto& entry) { return is_data_file(entry.first); });
}

}  // namespace kevo
