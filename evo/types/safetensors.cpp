#include "evo/types/safetensors.hpp"

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "util/error.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// The format's own limit.
constexpr std::uint64_t max_header_bytes = 100'000'000;

[[noreturn]] void fail_as_damaged_safetensors() {
  throw Error("it is not a whole .safetensors file; download or save it again");
}

/// The tensors' entries. Leaves in `bytes` what their offsets count from.
Json take_header(std::string_view& bytes) {
  std::uint64_t length = 0;
  if (bytes.size() < sizeof length) fail_as_damaged_safetensors();
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  if (length > std::min<std::uint64_t>(bytes.size(), max_header_bytes)) {
    fail_as_damaged_safetensors();
  }
  Json header = Json::parse(bytes.substr(0, length), nullptr, false);
  if (!header.is_object()) fail_as_damaged_safetensors();
  header.erase("__metadata__");
  bytes.remove_prefix(length);
  return header;
}

ElementType safetensors_type(const std::string& dtype) {
  using enum ElementType;
  static const std::map<std::string, ElementType> types{
      {"F64", f64},      {"F32", f32},      {"F16", f16}, {"BF16", bf16},
      {"F8_E4M3", e4m3}, {"F8_E5M2", e5m2}, {"I8", i8},   {"U8", u8},
      {"BOOL", u8},      {"I32", i32},      {"U32", u32}, {"I64", i64}};
  const auto found = types.find(dtype);
  if (found != types.end()) return found->second;
  throw Error(fmt::format("its dtype is {}; save it in a type that an input can have",
                          shortened(dtype, 16)));
}

}  // namespace

std::vector<std::string> safetensors_keys(std::string_view bytes) {
  const Json header = take_header(bytes);
  std::vector<std::string> keys;
  for (const auto& entry : header.items()) keys.push_back(entry.key());
  return keys;
}

DataArray read_safetensors(std::string_view bytes, const std::string& key) try {
  const Json header = take_header(bytes);
  const Json& entry = header.at(key);
  const auto [start, end] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
  if (start > end || end > bytes.size()) fail_as_damaged_safetensors();
  DataArray array{safetensors_type(entry.at("dtype")),
                  entry.at("shape").get<std::vector<std::int64_t>>(),
                  bytes.substr(start, end - start)};
  if (!array.is_whole()) fail_as_damaged_safetensors();
  return array;
} catch (const Json::exception&) {
  fail_as_damaged_safetensors();
}

}  // namespace kevo
