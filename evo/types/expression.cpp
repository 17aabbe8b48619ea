#include "evo/types/expression.hpp"

#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

class Evaluation {
 public:
  Evaluation(std::string_view text, const DimValues& dims)
      : whole_(text), rest_(text), dims_(dims) {}

  std::int64_t result() {
    const std::int64_t value = sum(0);
    if (!trim(rest_).empty()) fail(fmt::format("unexpected '{}'", trim(rest_)));
    return value;
  }

 private:
  static constexpr int deepest = 32;

  [[noreturn]] void fail(std::string_view why) const {
    throw Error(fmt::format("in \"{}\": {}", shortened(whole_, 80), shortened(why, 120)));
  }

  /// Consumes and returns the next character if it is one of `options`; else returns 0.
  char take(std::string_view options) {
    rest_ = trim(rest_);
    if (rest_.empty() || options.find(rest_.front()) == std::string_view::npos) return 0;
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }

  std::int64_t apply(char operation, std::int64_t left, std::int64_t right) const {
    std::int64_t value = 0;
    bool overflowed = false;
    if (operation == '+') overflowed = __builtin_add_overflow(left, right, &value);
    if (operation == '-') overflowed = __builtin_sub_overflow(left, right, &value);
    if (operation == '*') overflowed = __builtin_mul_overflow(left, right, &value);
    if (operation == '/' || operation == '%') {
      if (right == 0) fail("division by zero");
      overflowed = left == std::numeric_limits<std::int64_t>::min() && right == -1;
      if (!overflowed) value = operation == '/' ? left / right : left % right;
    }
    if (overflowed) fail("the value overflows 64 bits");
    return value;
  }

  std::int64_t sum(int depth) {
    std::int64_t value = product(depth);
    while (const char operation = take("+-")) value = apply(operation, value, product(depth));
    return value;
  }

  std::int64_t product(int depth) {
    std::int64_t value = operand(depth);
    while (const char operation = take("*/%")) value = apply(operation, value, operand(depth));
    return value;
  }

  std::int64_t operand(int depth) {
    if (take("(") != 0) {
      if (depth == deepest) fail("too many parentheses");
      const std::int64_t value = sum(depth + 1);
      if (take(")") == 0) fail("a ')' is missing");
      return value;
    }
    std::size_t length = 0;
    while (length < rest_.size() && is_identifier_character(rest_[length])) ++length;
    const std::string word(rest_.substr(0, length));
    rest_.remove_prefix(length);
    if (is_identifier(word)) {
      const auto dim = dims_.find(word);
      if (dim == dims_.end()) fail(fmt::format("{} is not a dim; declare it under [dims]", word));
      return dim->second;
    }
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc::result_out_of_range) fail("the value overflows 64 bits");
    if (error != std::errc{} || end != word.data() + word.size()) {
      fail("expected an integer, a dim or '('");
    }
    return value;
  }

  std::string_view whole_;
  std::string_view rest_;
  const DimValues& dims_;
};

}  // namespace

std::int64_t evaluate(std::string_view expression, const DimValues& dims) {
  return Evaluation(expression, dims).result();
}

Dim narrowed(const Dim& dim, const DimValues& dims) {
  Dim result = dim;
  if (!dim.at_least.empty()) result.min = std::max(dim.min, evaluate(dim.at_least, dims));
  if (!dim.at_most.empty()) result.max = std::min(dim.max, evaluate(dim.at_most, dims));
  result.min = (result.min + dim.multiple_of - 1) / dim.multiple_of * dim.multiple_of;
  result.max = result.max / dim.multiple_of * dim.multiple_of;
  return result;
}

std::vector<DimValues> corners_of(const std::vector<Dim>& dims) {
  std::vector<DimValues> corners(1);
  for (const Dim& dim : dims) {
    for (std::size_t i = 0, count = corners.size(); i < count; ++i) {
      const Dim allowed = narrowed(dim, corners[i]);
      corners[i][dim.name] = allowed.max;
      if (!allowed.is_dynamic()) continue;
      corners.push_back(corners[i]);
      corners.back()[dim.name] = allowed.min;
    }
  }
  return corners;
}

std::vector<DimValues> extreme_sizes(const Problem& problem) {
  if (!problem.only_cases) return corners_of(problem.dims);
  std::vector<DimValues> sizes;
  for (const Case& each : problem.all_cases()) sizes.push_back(each.dims);
  return sizes;
}

std::string describe_sizes(const Dim& dim) {
  std::string text = fmt::format("{} to {}, a multiple of {}", dim.min, dim.max, dim.multiple_of);
  if (!dim.at_least.empty()) text += ", at least " + dim.at_least;
  return dim.at_most.empty() ? text : text + ", at most " + dim.at_most;
}

Range range_at(const Tensor& input, const DimValues& dims) {
  Range range = input.range.value();
  if (!input.at_least.empty()) range.low = static_cast<double>(evaluate(input.at_least, dims));
  if (!input.at_most.empty()) range.high = static_cast<double>(evaluate(input.at_most, dims));
  return range;
}

std::vector<std::int64_t> extents_of(const Tensor& tensor, const DimValues& dims) {
  std::vector<std::int64_t> extents;
  extents.reserve(tensor.shape.size());
  for (const std::string& axis : tensor.shape) extents.push_back(evaluate(axis, dims));
  return extents;
}

std::vector<std::int64_t> strides_of(const Tensor& tensor, const DimValues& dims) {
  std::vector<std::int64_t> strides = extents_of(tensor, dims);
  std::int64_t dense = element_count(tensor, dims);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    dense /= strides[axis];
    strides[axis] = tensor.strides.empty() ? dense : evaluate(tensor.strides[axis], dims);
  }
  return strides;
}

std::int64_t element_count(const Tensor& tensor, const DimValues& dims) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents_of(tensor, dims)) {
    if (extent < 1) {
      throw Error(
          fmt::format("{} has an axis of {}; each must be at least 1", tensor.name, extent));
    }
    if (__builtin_mul_overflow(count, extent, &count)) {
      throw Error(fmt::format("the size of {} overflows 64 bits", tensor.name));
    }
  }
  return count;
}

double bytes_moved(const Problem& problem, const Case& values) {
  const auto bytes_of = [&](const Tensor& tensor) {
    return static_cast<double>(element_count(tensor, values.dims)) * size_of(tensor.type);
  };
  double bytes = 0;
  for (const Tensor& input : problem.inputs) bytes += bytes_of(input) * (input.inout ? 2 : 1);
  for (const Tensor& output : problem.outputs) bytes += bytes_of(output);
  return bytes;
}

double flops_of(const Problem& problem, const Case& values) {
  return problem.flops.empty() ? 0 : static_cast<double>(evaluate(problem.flops, values.dims));
}

}  // namespace kevo
