#include "gpu/judge/wrong_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace kevo::gpu {
namespace {

std::string read_row(Device& device, Span span, const Segments& segments, std::int64_t row) {
  span.offset += segments.index(row * segments.row_length) * size_of(span.type);
  span.count = segments.row_length;
  if (segments.transposed) span.layout = {1, {segments.row_length}, {segments.rows}};
  const HeldTensor copy = hold(device, span, span.type);
  return device.read(*copy.buffer, 0, copy.span.bytes());
}

/// One row, copied to the host and looked at element by element.
class RowCopy {
 public:
  RowCopy(Device& device, const Span& got, const ExpectedOutput& expected, std::int64_t row) {
    rows_.reserve(2 + expected.alternates.size());
    const auto copy = [&](const Span& span) {
      rows_.push_back(read_row(device, span, expected.segments, row));
      return Elements{rows_.back().data(), span.type};
    };
    comparison_.got = copy(got);
    comparison_.expected = copy(expected.values.span);
    comparison_.excuses = expected.excuses;
    comparison_.min_jump = expected.min_jump();
    for (const auto& [role, alternate] : expected.alternates) {
      comparison_.alternates[comparison_.alternate_count++] = {role, copy(alternate.span)};
    }
  }

  double error(std::int64_t column) const {
    const Difference difference = comparison_.at(column);
    return difference.mismatched ? std::numeric_limits<double>::infinity() : difference.error_max;
  }
  double got(std::int64_t column) const { return comparison_.got.load(column); }
  double expected(std::int64_t column) const { return comparison_.expected.load(column); }

  bool holds(std::int64_t column, unsigned char byte) const {
    const std::size_t size = size_of(comparison_.got.type);
    return rows_.front().substr(column * size, size) == std::string(size, static_cast<char>(byte));
  }

 private:
  std::vector<std::string> rows_;
  Comparison comparison_;
};

std::string place_of(const Operand& result, std::int64_t flat_index) {
  std::vector<std::int64_t> index(result.extents.size());
  for (std::size_t axis = index.size(); axis-- > 0; flat_index /= result.extents[axis]) {
    index[axis] = flat_index % result.extents[axis];
  }
  if (index.empty()) return result.name;
  return fmt::format("{}[{}]", result.name, fmt::join(index, ", "));
}

}  // namespace

std::string describe_subset(const std::vector<std::int64_t>& indices, std::int64_t total,
                            const std::string& noun) {
  const auto count = static_cast<std::int64_t>(indices.size());
  const std::int64_t first = indices.front();
  const std::int64_t last = indices.back();
  if (count == total) return fmt::format("all {} {}s", total, noun);
  if (count == 1) return fmt::format("only {} {} of {}", noun, first, total);
  if (first == total - count) return fmt::format("the last {} of {} {}s", count, total, noun);
  if (last == count - 1) return fmt::format("the first {} of {} {}s", count, total, noun);
  const std::int64_t stride = indices[1] - first;
  const auto uneven = [&](std::int64_t a, std::int64_t b) { return b - a != stride; };
  const bool even =
      count > 2 && stride > 1 && std::ranges::adjacent_find(indices, uneven) == indices.end();
  return fmt::format("{} of {} {}s, from {} to {}{}", count, total, noun, first, last,
                     even ? fmt::format(" in steps of {}", stride) : "");
}

std::string describe_wrong_output(Device& device, const Operand& result,
                                  const ExpectedOutput& expected, const Finding& finding,
                                  unsigned char poison) {
  const Segments& segments = expected.segments;
  const Tolerance& tolerance = expected.tolerance;
  const HeldTensor dense = result.span.layout.is_dense()
                               ? HeldTensor{.span = result.span}
                               : hold(device, result.span, result.span.type);
  const RowCopy row(device, dense.span, expected, finding.worst_row);
  const double allowed = tolerance.rows.empty()
                             ? 0
                             : std::min(tolerance.rows[finding.worst_row].max, tolerance.whole.max);
  std::vector<std::int64_t> bad_columns;
  std::int64_t worst = 0;
  for (std::int64_t column = 0; column < segments.row_length; ++column) {
    if (row.error(column) > allowed) bad_columns.push_back(column);
    if (row.error(column) > row.error(worst)) worst = column;
  }

  const std::string place =
      place_of(result, segments.index(finding.worst_row * segments.row_length + worst));
  const std::string line = segments.transposed ? "column" : "row";
  std::string text =
      result.output && row.holds(worst, poison)
          ? fmt::format("{} was never written, or copies unwritten memory; expected {:.9g}", place,
                        row.expected(worst))
          : fmt::format("{} is {:.9g}, expected {:.9g}", place, row.got(worst),
                        row.expected(worst));
  if (std::isfinite(finding.ratio)) {
    text += fmt::format("; the error is {:.3g} times what is allowed", finding.ratio);
  }
  if (segments.rows > 1 && !finding.bad_rows.empty()) {
    text += ". Wrong in " + describe_subset(finding.bad_rows, segments.rows, line);
  }
  if (segments.row_length > 1 && !bad_columns.empty()) {
    text += segments.rows > 1 ? "; in the worst " + line + ", " : ". Wrong in ";
    text += describe_subset(bad_columns, segments.row_length, "element");
  }
  if (std::isfinite(finding.ratio) && row.error(worst) < 0.02 * std::abs(row.expected(worst))) {
    text += ". An error this small points to lost precision, or to a few terms left out";
  }
  return text;
}

}  // namespace kevo::gpu
