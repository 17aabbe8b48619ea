// The tensors in a problem's data files. A source names one: "x.npy" or "m.safetensors:key".
//
// `Problem::data` maps a file's name to its content in base64. For a file too large to carry, it
// holds the mark and an absolute path instead, and the file is read where it lies.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "evo/types/npy.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

inline constexpr char data_path_mark = '@';

/// The file's name in a source.
std::string file_of_source(const std::string& source);

/// The input's source in this case; empty if it has none.
const std::string& source_of(const Tensor& input, const Case& workload);

/// `Problem::data` by file name, also for a problem stored when it was by input.
Files data_files(const Problem& problem);

/// Opens each file once. Failures throw Error.
class DataReader {
 public:
  explicit DataReader(const Problem& problem) : problem_(problem) {}

  /// A source with no key means the tensor of the input's name, or else the only one. The array
  /// lasts as long as this reader.
  DataArray read(const Tensor& input, const std::string& source);

  /// The keys of a safetensors file.
  std::vector<std::string> keys(const std::string& file);

  /// Changes with the values of any tensor in use.
  std::string digest();

  /// Throws if a file that is read where it lies has changed since the problem was added.
  void check_unchanged();

 private:
  struct Content {
    std::string_view bytes;
    std::shared_ptr<const void> owner;
  };

  std::string_view bytes_of(const std::string& file);

  const Problem& problem_;
  std::map<std::string, Content> opened_;
};

}  // namespace kevo
