#include "evo/problem/parse_signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>

#include "evo/problem/declared_names.hpp"
#include "evo/problem/problem_files.hpp"
#include "evo/types/expression.hpp"
#include "util/error.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_per_kind = 60;
constexpr int widest_alignment = 4096;
constexpr std::size_t max_axes = 8;
constexpr std::size_t max_sentinels = 4;
constexpr int max_dynamic_dims = 8;

ElementType parse_type(const Setting& type) {
  using enum ElementType;
  static const std::map<std::string, ElementType> other_spellings{
      {"fp64", f64},      {"float64", f64},   {"double", f64},       {"fp32", f32},
      {"float32", f32},   {"float", f32},     {"fp16", f16},         {"float16", f16},
      {"half", f16},      {"bfloat16", bf16}, {"fp8_e4m3", e4m3},    {"float8_e4m3fn", e4m3},
      {"fp8_e5m2", e5m2}, {"int8", i8},       {"float8_e5m2", e5m2}, {"int8_t", i8},
      {"uint8", u8},      {"uint8_t", u8},    {"int32", i32},        {"int32_t", i32},
      {"int", i32},       {"uint32", u32},    {"uint32_t", u32},     {"int64", i64},
      {"int64_t", i64}};
  const auto found = other_spellings.find(replace_all(folded_name(type.text()), "torch.", ""));
  return found != other_spellings.end() ? found->second : type.choice<ElementType>();
}

/// For i64, the part that a double holds exactly.
Range values_of(ElementType type) {
  constexpr std::array largest_floats{std::numeric_limits<double>::max(),
                                      double{std::numeric_limits<float>::max()},
                                      65504.0,
                                      0x1.fep127,
                                      448.0,
                                      57344.0};
  if (is_floating(type)) {
    const double largest = largest_floats.at(static_cast<std::size_t>(type));
    return {-largest, largest};
  }
  if (type == ElementType::i64) return {-0x1p53, 0x1p53};
  const double count = std::ldexp(1.0, 8 * size_of(type));
  const bool is_unsigned = type == ElementType::u8 || type == ElementType::u32;
  return is_unsigned ? Range{0, count - 1} : Range{-count / 2, count / 2 - 1};
}

Range parse_range(const Setting& range, ElementType type) {
  if (!range.is_array() || range.items().size() != 2) range.fail("write range as [low, high]");
  const Range ends{parse_value(range.items()[0], type), parse_value(range.items()[1], type)};
  if (ends.low > ends.high) range.fail("the range is backwards; write it as [low, high]");
  return ends;
}

/// An end of a range that is written as an expression over the dims.
struct Bound {
  std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
  std::int64_t highest = std::numeric_limits<std::int64_t>::min();
  std::string expression;  ///< Empty if its value is fixed.
};

Bound parse_bound(const Setting& end, const std::vector<Dim>& dims) {
  Bound bound;
  try {
    for (const DimValues& corner : corners_of(dims)) {
      bound.lowest = std::min(bound.lowest, evaluate(end.text(), corner));
      bound.highest = std::max(bound.highest, evaluate(end.text(), corner));
    }
  } catch (const Error& error) {
    end.fail(fmt::format("{} (it can use only the dims above it)", error.what()));
  }
  const auto varies_it = [&](const Dim& dim) {
    return dim.is_dynamic() && mentions(end.text(), dim.name);
  };
  if (std::ranges::any_of(dims, varies_it)) bound.expression = parse_expression(end);
  return bound;
}

void parse_input_range(const Setting& range, const std::vector<Dim>& dims, Tensor& input) {
  if (!range.is_array() || range.items().size() != 2 ||
      std::ranges::none_of(range.items(), &Setting::is_text)) {
    input.range = parse_range(range, input.type);
    return;
  }
  const auto widest = [&](const Setting& end, std::int64_t Bound::* side, std::string& expression) {
    if (!end.is_text()) return parse_value(end, input.type);
    const Bound bound = parse_bound(end, dims);
    expression = bound.expression;
    const auto value = static_cast<double>(bound.*side);
    const Range possible = values_of(input.type);
    if (value < possible.low || value > possible.high) {
      end.fail(fmt::format("this can be {}, which does not fit {}", value, name_of(input.type)));
    }
    return value;
  };
  input.range = {widest(range.items()[0], &Bound::lowest, input.at_least),
                 widest(range.items()[1], &Bound::highest, input.at_most)};
  for (const DimValues& corner : corners_of(dims)) {
    const auto [low, high] = range_at(input, corner);
    if (low > high)
      range.fail(fmt::format("the range can be {} to {}, which is backwards", low, high));
  }
}

/// Its ends are moved inwards to multiples of `multiple_of`.
Dim parse_dynamic_dim(const Setting& table, const std::vector<Dim>& above) {
  constexpr std::int64_t largest = std::numeric_limits<int>::max();
  table.allow_keys({"min", "max", "multiple_of"});
  Dim dim{.name = table.key()};
  if (const Setting& max = table.at("max"); max.is_text()) {
    const Bound bound = parse_bound(max, above);
    if (bound.highest > largest)
      max.fail(fmt::format("max can be {}; the limit is {}", bound.highest, largest));
    dim.max = bound.highest;
    dim.at_most = bound.expression;
  } else {
    dim.max = max.integer(1, largest);
  }
  if (const Setting* min = table.find("min"); min != nullptr && min->is_text()) {
    const Bound bound = parse_bound(*min, above);
    if (bound.highest > largest)
      min->fail(fmt::format("min can be {}; the limit is {}", bound.highest, largest));
    dim.min = std::max<std::int64_t>(1, bound.lowest);
    dim.at_least = bound.expression;
  } else if (min != nullptr) {
    dim.min = min->integer(0, dim.max);
  }
  if (const Setting* step = table.find("multiple_of")) dim.multiple_of = step->integer(1, dim.max);
  dim.min = (dim.min + dim.multiple_of - 1) / dim.multiple_of * dim.multiple_of;
  dim.max = dim.max / dim.multiple_of * dim.multiple_of;
  if (dim.min >= dim.max) {
    table.fail(fmt::format("{0} has fewer than two sizes; widen it, or fix it as in `{0} = {1}`",
                           dim.name, dim.max));
  }
  for (const DimValues& corner : corners_of(above)) {
    const Dim allowed = narrowed(dim, corner);
    if (allowed.min <= allowed.max) continue;
    table.fail(fmt::format(
        "{} can have to be at least {} and at most {}; widen it, or narrow the dims above it",
        dim.name, allowed.min, allowed.max));
  }
  return dim;
}

std::int64_t parse_fixed_dim(const Setting& dim, const DimValues& fixed_above) {
  if (!dim.is_text()) return dim.integer(0);
  std::int64_t value = 0;
  try {
    value = evaluate(dim.text(), fixed_above);
  } catch (const Error& error) {
    dim.fail(fmt::format("{} (a dim can use only the fixed dims above it)", error.what()));
  }
  if (value < 0) dim.fail(fmt::format("{} is {}; it must be at least 0", dim.key(), value));
  return value;
}

std::vector<Dim> parse_dims(const Setting& table, DeclaredNames& names) {
  std::vector<Dim> dims;
  DimValues fixed;
  for (const Setting& dim : table.members()) {
    if (dims.size() == max_per_kind) dim.fail(fmt::format("the limit is {} dims", dims.size()));
    const std::string name = names.add_dim(dim);
    if (dim.is_table()) {
      dims.push_back(parse_dynamic_dim(dim, dims));
    } else {
      const std::int64_t value = parse_fixed_dim(dim, fixed);
      fixed[name] = value;
      dims.push_back({.name = name, .min = value, .max = value});
    }
    if (std::ranges::count_if(dims, &Dim::is_dynamic) > max_dynamic_dims) {
      table.fail(fmt::format("the limit is {} dynamic dims; fix the others", max_dynamic_dims));
    }
  }
  return dims;
}

void parse_layout(const Setting& table, Tensor& tensor) {
  if (const Setting* strides = table.find("strides")) {
    if (strides->items().size() != tensor.shape.size()) {
      strides->fail(fmt::format("{} has {} axes; give a stride, in elements, for each", tensor.name,
                                tensor.shape.size()));
    }
    for (const Setting& stride : strides->items())
      tensor.strides.push_back(parse_expression(stride));
  }
  if (const Setting* align = table.find("align")) {
    tensor.align = static_cast<int>(align->integer(size_of(tensor.type), widest_alignment));
    if (!std::has_single_bit(static_cast<unsigned>(tensor.align))) {
      align->fail("align is a number of bytes, and must be a power of two");
    }
  }
}

void require_fixed_size(const Setting& key, const Tensor& tensor, const std::vector<Dim>& dims,
                        std::string_view fix) {
  for (const Dim& dim : dims) {
    const auto uses_it = [&](const std::string& text) { return mentions(text, dim.name); };
    if (dim.is_dynamic() && (std::ranges::any_of(tensor.shape, uses_it) ||
                             std::ranges::any_of(tensor.strides, uses_it))) {
      key.fail(
          fmt::format("'{}' is for a tensor of one size, and {} depends on the dynamic {}; fix "
                      "that dim, or {}",
                      key.key(), tensor.name, dim.name, fix));
    }
  }
}

void parse_input_values(const Setting& table, const std::vector<Dim>& dims, Tensor& input) {
  if (const Setting* range = table.find("range")) parse_input_range(*range, dims, input);
  if (const Setting* constant = table.find("constant");
      constant != nullptr && constant->boolean()) {
    input.constant = true;
    if (input.inout)
      constant->fail(fmt::format("{} cannot be both constant and inout; remove one", input.name));
    require_fixed_size(*constant, input, dims, "remove this");
  }
  if (const Setting* file = table.find("file")) {
    require_fixed_size(*file, input, dims, "give each case its `files`");
  }
}

Tensor parse_tensor(const Setting& table, const std::vector<std::string>& keys,
                    DeclaredNames& names) {
  table.allow_keys(keys);
  Tensor tensor{.name = names.add_member(table.at("name")), .type = parse_type(table.at("type"))};
  const Setting& shape = table.at("shape");
  if (shape.items().size() > max_axes) shape.fail(fmt::format("the limit is {} axes", max_axes));
  for (const Setting& axis : shape.items()) tensor.shape.push_back(parse_expression(axis));
  if (const Setting* finite = table.find("finite")) tensor.finite = finite->boolean();
  if (const Setting* sentinels = table.find("sentinels")) {
    if (sentinels->items().size() > max_sentinels) {
      sentinels->fail(fmt::format("the limit is {} sentinels", max_sentinels));
    }
    for (const Setting& value : sentinels->items()) {
      tensor.sentinels.push_back(parse_value(value, tensor.type));
    }
  }
  if (const Setting* inout = table.find("inout")) tensor.inout = inout->boolean();
  parse_layout(table, tensor);
  return tensor;
}

Scalar parse_scalar(const Setting& table, DeclaredNames& names) {
  table.allow_keys({"name", "type", "range"});
  Scalar scalar{.name = names.add_member(table.at("name")), .type = parse_type(table.at("type"))};
  if (size_of(scalar.type) < 4) table.at("type").fail("a scalar must be f64, f32, i32, u32 or i64");
  scalar.range = parse_range(table.at("range"), scalar.type);
  return scalar;
}

const std::vector<Setting>& tables_of(const Setting& file, std::string_view key) {
  static const std::vector<Setting> none;
  const Setting* list = file.find(key);
  if (list == nullptr) return none;
  if (list->items().size() > max_per_kind) {
    list->items()[max_per_kind].fail(fmt::format("the limit is {} {}", max_per_kind, key));
  }
  return list->items();
}

}  // namespace

void parse_signature(const Setting& file, Problem& problem) {
  DeclaredNames names(problem.files.contains(python_baseline_file) ||
                      problem.files.contains("reference.py") ||
                      problem.files.contains("inputs.py"));
  if (const Setting* dims = file.find("dims")) problem.dims = parse_dims(*dims, names);
  for (const Setting& table : tables_of(file, "inputs")) {
    problem.inputs.push_back(parse_tensor(table,
                                          {"name", "type", "shape", "range", "inout", "strides",
                                           "align", "constant", "file", "sentinels", "finite"},
                                          names));
    parse_input_values(table, problem.dims, problem.inputs.back());
  }
  for (const Setting& table : tables_of(file, "outputs")) {
    problem.outputs.push_back(
        parse_tensor(table, {"name", "type", "shape", "strides", "align"}, names));
  }
  for (const Setting& table : tables_of(file, "scalars")) {
    problem.scalars.push_back(parse_scalar(table, names));
  }
  if (problem.inputs.empty()) file.fail("the problem has no input; add an [[inputs]] table");
  if (problem.outputs.empty() && std::ranges::none_of(problem.inputs, &Tensor::inout)) {
    file.fail("the problem has no output; add an [[outputs]] table, or `inout = true` to an input");
  }
}

double parse_value(const Setting& value, ElementType type) {
  const Range possible = values_of(type);
  const double number = value.number();
  const bool whole_enough = is_floating(type) || number == std::floor(number);
  if (!whole_enough || number < possible.low || number > possible.high) {
    value.fail(fmt::format("{} does not fit {}; use {} from {} to {}", number, name_of(type),
                           is_floating(type) ? "a number" : "an integer", possible.low,
                           possible.high));
  }
  return number;
}

std::string parse_expression(const Setting& value) {
  if (!value.is_text()) return std::to_string(value.integer());
  return replace_all(std::string(trim(value.text())), "\n", " ");
}

}  // namespace kevo
