#include "evo/problem/declared_names.hpp"

#include <fmt/format.h>

#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_name_length = 64;

constexpr std::string_view cpp_keywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int long mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires "
    "return short signed sizeof static static_assert static_cast struct switch template this "
    "thread_local throw true try typedef typeid typename typeof union unsigned using virtual void "
    "volatile wchar_t while xor xor_eq";

/// Macros, and what `Args` is written with.
constexpr std::string_view taken_everywhere =
    "Args LAUNCH PREPARED_BYTES prepared kevo std NULL EOF NAN INFINITY errno linux unix stdin "
    "stdout stderr "
    "int8_t uint8_t int32_t uint32_t int64_t";

/// A fixed dim is a constant beside these.
constexpr std::string_view taken_outside_args =
    "Plan plan prepare run baseline inputs main threadIdx blockIdx blockDim gridDim warpSize dim3";

constexpr std::string_view python_keywords =
    "False None True as assert async await def del elif except finally from global import in is "
    "lambda nonlocal pass raise with yield";

void require_not_in(std::string_view words, std::string_view what, const std::string& name,
                    const Setting& where) {
  if (mentions(words, name)) where.fail(fmt::format("'{}' is {}; choose another name", name, what));
}

void require_cpp_name(const std::string& name, const Setting& where) {
  if (!is_identifier(name) || name.size() > max_name_length) {
    where.fail(fmt::format(
        "'{}' cannot be a name; use up to {} ASCII letters, digits and '_', a letter first",
        shortened(name, max_name_length), max_name_length));
  }
  if (name.starts_with('_') || name.find("__") != std::string::npos) {
    where.fail(fmt::format("'{}' is reserved in C++; start with a letter and avoid '__'", name));
  }
  require_not_in(cpp_keywords, "a C++ keyword", name, where);
  require_not_in(taken_everywhere, "already defined in every kernel", name, where);
}

}  // namespace

std::string DeclaredNames::add_dim(const Setting& dim) {
  add(dim.key(), dim);
  require_not_in(taken_outside_args, "already defined in every kernel", dim.key(), dim);
  return dim.key();
}

std::string DeclaredNames::add_member(const Setting& name) {
  add(name.text(), name);
  if (used_in_python_) {
    require_not_in(python_keywords, "a Python keyword, which baseline.py cannot take", name.text(),
                   name);
  }
  return name.text();
}

void DeclaredNames::add(const std::string& name, const Setting& where) {
  require_cpp_name(name, where);
  if (!taken_.insert(name).second) {
    where.fail(
        fmt::format("'{}' is used twice; give each dim, tensor and scalar its own name", name));
  }
}

std::string parse_problem_name(const Setting& name) {
  require_cpp_name(replace_all(name.text(), "-", "_"), name);
  return name.text();
}

}  // namespace kevo
