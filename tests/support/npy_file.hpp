#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kevo::test {

/// The bytes that numpy.save writes, without its padding.
template <class Element>
std::string npy_file(const std::string& dtype, const std::string& shape,
                     const std::vector<Element>& elements) {
  const std::string header =
      "{'descr': '" + dtype + "', 'fortran_order': False, 'shape': " + shape + ", }\n";
  return std::string("\x93NUMPY\x01") + '\0' + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(elements.data()),
                     elements.size() * sizeof(Element));
}

/// `header` is the JSON, and `elements` what its offsets count in.
template <class Element>
std::string safetensors_file(const std::string& header, const std::vector<Element>& elements) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header +
         std::string(reinterpret_cast<const char*>(elements.data()),
                     elements.size() * sizeof(Element));
}

}  // namespace kevo::test
