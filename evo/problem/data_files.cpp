#include "evo/problem/data_files.hpp"

#include <fmt/format.h>

#include "evo/problem/problem_files.hpp"
#include "evo/types/expression.hpp"
#include "evo/types/npy.hpp"
#include "util/error.hpp"

namespace kevo {
namespace {

void check_fit(const Tensor& input, const NpyArray& array, const DimValues& dims) {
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

}  // namespace

void take_data_files(const Setting& file, Problem& problem) {
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    const Tensor& input = problem.inputs[i];
    if (input.file.empty()) continue;
    const Setting& name = file.at("inputs").items()[i].at("file");
    if (!is_data_file(input.file) || !problem.files.contains(input.file)) {
      name.fail(fmt::format("'{}' is not a .npy file in the problem's folder; copy it there",
                            input.file));
    }
    const std::string& text = problem.data[input.name] = problem.files.at(input.file);
    try {
      check_fit(input, read_npy(from_base64(text)), problem.cases.front().dims);
    } catch (const Error& error) {
      name.fail(fmt::format("{}: {}", input.file, error.what()));
    }
  }
  std::erase_if(problem.files, [](const auto& entry) { return is_data_file(entry.first); });
}

}  // namespace kevo
