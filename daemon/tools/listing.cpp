#include "daemon/tools/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "daemon/judging/source_lines.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

constexpr std::int64_t rows_on_a_page = 150;
constexpr std::size_t max_row_bytes = 160;

bool passes(std::string_view row, const ListingFilter& filter) {
  if (line_of_row(row) < filter.first_line || line_of_row(row) > filter.last_line) return false;
  const std::string folded = folded_name(row);
  return std::ranges::any_of(split(filter.words, ','), [&](std::string_view word) {
    return contains(folded, folded_name(word));
  });
}

/// The instructions that pass, each with the heading and the label that come before it.
std::vector<std::string> chosen_rows(std::string_view assembly, const ListingFilter& filter) {
  std::vector<std::string> rows;
  std::string heading;
  std::string labels;
  for (const std::string_view row : split(assembly, '\n')) {
    const auto shown = [&] { return shortened(row, max_row_bytes) + '\n'; };
    if (row.starts_with("== ")) {
      heading = shown();
      labels.clear();
    } else if (!row.starts_with('L')) {
      // Several may stand at one place, and any may be a branch's target.
      labels += shown();
    } else if (passes(row, filter)) {
      rows.push_back(std::exchange(heading, {}) + std::exchange(labels, {}) + shown());
    } else {
      labels.clear();
    }
  }
  return rows;
}

}  // namespace

std::string listing_page(std::string_view assembly, const ListingFilter& filter) {
  const std::vector<std::string> rows = chosen_rows(assembly, filter);
  if (rows.empty()) return "No instruction passes the filter.\n";
  const std::int64_t count = std::ssize(rows);
  const std::int64_t pages = (count + rows_on_a_page - 1) / rows_on_a_page;
  const std::int64_t page = std::min(filter.page, pages);
  std::string text = fmt::format(
      "{} instructions, page {} of {}. L12 means line 12 of the source.\n", count, page, pages);
  for (std::int64_t i = (page - 1) * rows_on_a_page; i < std::min(page * rows_on_a_page, count);
       ++i) {
    text += rows[static_cast<std::size_t>(i)];
  }
  return text;
}

}  // namespace kevo::tools
