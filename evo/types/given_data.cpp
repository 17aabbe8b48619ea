#include "evo/types/given_data.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "evo/types/safetensors.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::string_view safetensors_with_key = ".safetensors:";

const std::string& stored_data(const Problem& problem, const std::string& file) {
  const auto found = problem.data.find(file);
  if (found != problem.data.end()) return found->second;
  const auto input = std::ranges::find(problem.inputs, file, &Tensor::file);
  if (input == problem.inputs.end()) throw Error(fmt::format("the problem lacks {}", file));
  return problem.data.at(input->name);
}

std::string default_key(const Tensor& input, const std::vector<std::string>& keys) {
  return keys.size() == 1 ? keys.front() : input.name;
}

}  // namespace

std::string file_of_source(const std::string& source) {
  const std::size_t at = source.find(safetensors_with_key);
  return at == std::string::npos ? source : source.substr(0, at + safetensors_with_key.size() - 1);
}

const std::string& source_of(const Tensor& input, const Case& workload) {
  const auto found = workload.files.find(input.name);
  return found != workload.files.end() ? found->second : input.file;
}

Files data_files(const Problem& problem) {
  Files files = problem.data;
  for (const Tensor& input : problem.inputs) {
    if (auto entry = files.extract(input.name)) files[input.file] = std::move(entry.mapped());
  }
  return files;
}

std::string_view DataReader::bytes_of(const std::string& file) {
  if (opened_.contains(file)) return opened_.at(file).bytes;
  const std::string& stored = stored_data(problem_, file);
  if (!stored.starts_with(data_path_mark)) {
    const auto decoded = std::make_shared<const std::string>(from_base64(stored));
    return (opened_[file] = {*decoded, decoded}).bytes;
  }
  const std::string path = stored.substr(1);
  const Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  void* start = fstat(descriptor.get(), &status) != 0
                    ? MAP_FAILED
                    : mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor.get(), 0);
  if (start == MAP_FAILED) {
    throw Error(
        fmt::format("cannot read {}. A large data file is read where it lies, so kevod and every "
                    "worker must find it there; put it back, or add the problem again",
                    path));
  }
  const auto size = static_cast<std::size_t>(status.st_size);
  const std::shared_ptr<void> mapping(start, [size](void* mapped) { munmap(mapped, size); });
  return (opened_[file] = {{static_cast<const char*>(start), size}, mapping}).bytes;
}

std::vector<std::string> DataReader::keys(const std::string& file) {
  return safetensors_keys(bytes_of(file));
}

DataArray DataReader::read(const Tensor& input, const std::string& source) {
  const std::string file = file_of_source(source);
  if (file.ends_with(".npy")) return read_npy(bytes_of(file));
  const std::vector<std::string> known = keys(file);
  const std::string key =
      source == file ? default_key(input, known) : source.substr(file.size() + 1);
  if (std::ranges::count(known, key) == 0) {
    throw Error(fmt::format("it has no tensor '{}'; write \"{}:KEY\" with one of: {}", key, file,
                            shortened(fmt::format("{}", fmt::join(known, ", ")), 400)));
  }
  return read_safetensors(bytes_of(file), key);
}

std::string DataReader::digest() {
  std::map<std::string, Id> parts;
  const auto add = [&](const std::string& label, const Tensor& input, const std::string& source) {
    const std::string& stored = stored_data(problem_, file_of_source(source));
    if (source.ends_with(".npy") && !stored.starts_with(data_path_mark)) {
      parts[label] = id_of({label, stored});
    } else {
      const DataArray array = read(input, source);
      parts[label] = id_of({label, name_of(array.type), array.elements});
    }
  };
  const std::vector<Case> cases = problem_.all_cases();
  for (const Tensor& input : problem_.inputs) {
    if (!input.file.empty()) add(input.name, input, input.file);
    for (std::size_t c = 0; c < cases.size(); ++c) {
      const std::string& source = source_of(input, cases[c]);
      if (source != input.file) add(fmt::format("{} {}", input.name, c), input, source);
    }
  }
  std::string digest;
  for (const auto& [label, part] : parts) digest += part;
  return digest;
}

void DataReader::check_unchanged() {
  std::vector<std::string> paths;
  for (const auto& [file, stored] : problem_.data) {
    if (stored.starts_with(data_path_mark)) paths.push_back(stored.substr(1));
  }
  if (paths.empty() || digest() == problem_.data_digest) return;
  throw Error(fmt::format("{} has changed since {} was added; add the problem again",
                          fmt::join(paths, " or "), problem_.name));
}

}  // namespace kevo
