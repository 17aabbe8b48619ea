#include "evo/types/npy.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

[[noreturn]] void fail_as_damaged() {
  throw Error("it is not a whole .npy file; write it with numpy.save");
}

/// What stands between the first `open` after the key and the next `close`.
std::string_view value_of(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t start = header.find(open, header.find(':', header.find(key)));
  if (start == std::string_view::npos) fail_as_damaged();
  return header.substr(start + 1, header.find(close, start + 1) - start - 1);
}

ElementType type_of(std::string_view description) {
  using enum ElementType;
  static const std::map<std::string_view, ElementType> types{
      {"<f8", f64}, {"<f4", f32}, {"<f2", f16}, {"|i1", i8}, {"|u1", u8},
      {"|b1", u8},  {"<i4", i32}, {"<u4", u32}, {"<i8", i64}};
  const auto found = types.find(description);
  if (found != types.end()) return found->second;
  throw Error(
      fmt::format("its dtype is '{}'; save it as float64, float32, float16, int8, uint8, int32, "
                  "uint32 or int64",
                  shortened(description, 16)));
}

std::vector<std::int64_t> shape_of(std::string_view listed) {
  std::vector<std::int64_t> shape;
  for (std::string_view axis : split(listed, ',')) {
    axis = trim(axis);
    if (axis.empty()) continue;
    const auto extent = parse_number<std::int64_t>(axis);
    if (!extent) fail_as_damaged();
    shape.push_back(*extent);
  }
  return shape;
}

}  // namespace

bool DataArray::is_whole() const {
  std::int64_t needed = size_of(type);
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(needed, extent, &needed)) return false;
  }
  return needed == std::ssize(elements);
}

DataArray read_npy(std::string_view bytes) {
  constexpr std::size_t version_at = 6;
  constexpr std::size_t length_at = 8;
  if (!bytes.starts_with("\x93NUMPY") || bytes.size() < length_at + 4) fail_as_damaged();
  const std::size_t length_bytes = bytes[version_at] == 1 ? 2 : 4;
  std::uint32_t header_bytes = 0;
  std::memcpy(&header_bytes, bytes.data() + length_at, length_bytes);
  bytes.remove_prefix(length_at + length_bytes);
  if (header_bytes > bytes.size()) fail_as_damaged();

  const std::string_view header = bytes.substr(0, header_bytes);
  if (mentions(header, "True")) {
    throw Error("it is in Fortran order; save numpy.ascontiguousarray of it");
  }
  DataArray array{type_of(value_of(header, "descr", '\'', '\'')),
                  shape_of(value_of(header, "shape", '(', ')')), bytes.substr(header_bytes)};
  if (!array.is_whole()) fail_as_damaged();
  return array;
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3, '\0');
  const int length = text.size() % 4 != 0
                         ? -1
                         : EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                           reinterpret_cast<const unsigned char*>(text.data()),
                                           static_cast<int>(text.size()));
  if (length < 0) throw Error("it is not in base64");
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  bytes.resize(std::max(length - padding, 0));
  return bytes;
}

}  // namespace kevo
