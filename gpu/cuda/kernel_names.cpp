#include "gpu/cuda/kernel_names.hpp"

#include <elf.h>

#include <cstring>
#include <regex>
#include <vector>

#include "util/demangle.hpp"
#include "util/error.hpp"

namespace kevo::gpu {
namespace {

constexpr std::string_view tag_start = "kevo::tag<&";

/// Where the parenthesis that ends `text` opens.
std::size_t opening_of_last(std::string_view text) {
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return text.size();
}

std::string plain_name(std::string name) {
  if (name.ends_with(')') && opening_of_last(name) == 0) name = name.substr(1, name.size() - 2);
  if (name.ends_with(')')) name.resize(opening_of_last(name));
  static const std::regex noise(
      R"(^void |_INTERNAL_\w+::|kevo_\w+_detail::|\(anonymous namespace\)::)");
  // int64_t is long long under NVRTC, and long on the host.
  static const std::regex long_long(R"((long) long|(\du?l)l)");
  return std::regex_replace(std::regex_replace(name, noise, ""), long_long, "$1$2");
}

template <class T>
T read_at(const std::string& image, std::size_t offset) {
  if (offset > image.size() || image.size() - offset < sizeof(T)) throw Error("a cubin is damaged");
  T value;
  std::memcpy(&value, image.data() + offset, sizeof value);
  return value;
}

std::vector<std::string> defined_symbols(const std::string& cubin, int type) {
  const auto header = read_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(cubin, header.e_shoff + index * header.e_shentsize);
  };
  std::vector<std::string> names;
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr table = section(i);
    if (table.sh_type != SHT_SYMTAB) continue;
    for (std::size_t at = 0; at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = read_at<Elf64_Sym>(cubin, table.sh_offset + at);
      if (ELF64_ST_TYPE(symbol.st_info) != type || symbol.st_shndx == SHN_UNDEF) continue;
      names.emplace_back(&cubin.at(section(table.sh_link).sh_offset + symbol.st_name));
    }
  }
  return names;
}

}  // namespace

std::string kernel_of_tag(const std::string& mangled_tag) {
  const std::string text = demangled_symbol_or_type(mangled_tag);
  const std::size_t at = text.find(tag_start);
  if (at == std::string::npos || !text.ends_with('>')) return {};
  const std::size_t start = at + tag_start.size();
  return plain_name(text.substr(start, text.find_last_not_of(' ', text.size() - 2) + 1 - start));
}

std::map<std::string, std::string> tagged_kernels(const std::string& cubin) {
  std::map<std::string, std::string> by_name;
  for (const std::string& symbol : defined_symbols(cubin, STT_FUNC)) {
    by_name[plain_name(demangled(symbol))] = symbol;
  }
  std::map<std::string, std::string> kernels;
  for (const std::string& symbol : defined_symbols(cubin, STT_OBJECT)) {
    const auto kernel = by_name.find(kernel_of_tag(symbol));
    if (kernel != by_name.end()) kernels[symbol] = kernel->second;
  }
  return kernels;
}

}  // namespace kevo::gpu
