#include "cli/display/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/display/style.hpp"
#include "cli/display/terminal.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_text = 24;
/// Longer lines of prose are hard to read.
constexpr std::size_t widest_text = 120;

std::string padded(const std::string& cell, std::size_t width, bool flush_right = false) {
  const std::string spaces(width - std::min(width, width_of(cell)), ' ');
  return flush_right ? spaces + cell : cell + spaces;
}

std::string ended(const std::string& line) {
  return line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
}

/// `text` after `lead`, with its further lines under its first.
std::string hanging(std::string lead, std::string_view text) {
  const std::size_t columns = output_size().columns;
  std::string result;
  if (width_of(lead) + std::min(narrowest_text, width_of(one_line(text))) > columns) {
    if (!trim(lead).empty()) result = ended(cut(lead, columns));
    lead = "    ";
  }
  const std::size_t margin = width_of(lead);
  const std::size_t room =
      columns == unlimited ? unlimited : std::min(columns - std::min(columns, margin), widest_text);
  for (const std::string_view part : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n')) {
    for (const std::string& line : wrapped(one_line(part), room)) {
      result += ended(lead + line);
      lead.assign(margin, ' ');
    }
  }
  return result;
}

}  // namespace

std::string table(const Rows& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(one_line(row[i])));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string lead(indent);
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      lead += padded(one_line(row[i]), widths[i] + gap);
    }
    text += hanging(lead, row.empty() ? "" : row.back());
  }
  return text;
}

std::string joined(const std::vector<std::string>& parts, std::string_view between) {
  return fmt::format("{}", fmt::join(parts, between));
}

std::string paragraph(std::string_view text, std::string_view indent) {
  return hanging(std::string(indent), text);
}

Listing::Listing(std::vector<Column> columns) : columns_(std::move(columns)) {
  for (const Column& column : columns_) {
    shown_.push_back(widths_.size());
    widths_.push_back(std::max(column.heading.size(), column.min_width));
  }
}

std::string Listing::lines(const Rows& rows) {
  const std::size_t last_is_cut = columns_.back().min_width > 0 ? 1 : 0;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + last_is_cut < columns_.size(); ++i) {
      widths_[i] = std::max(widths_[i], width_of(one_line(row.at(i))));
    }
  }
  std::string text;
  if (!rows.empty() && !std::exchange(begun_, true)) {
    drop_columns();
    std::vector<std::string> headings;
    headings.reserve(columns_.size());
    for (const Column& column : columns_) headings.push_back(styled(Style::faint, column.heading));
    text = line(headings);
  }
  for (const auto& row : rows) text += line(row);
  return text;
}

void Listing::drop_columns() {
  const auto dispensable = [&](std::size_t i) { return columns_[i].dispensable; };
  for (;;) {
    std::size_t needed = 0;
    for (const std::size_t i : shown_) needed += widths_[i] + gap;
    const auto first_to_go = std::ranges::max_element(shown_, {}, dispensable);
    if (needed - gap <= output_size().columns || dispensable(*first_to_go) == 0) return;
    shown_.erase(first_to_go);
  }
}

std::string Listing::line(const std::vector<std::string>& cells) const {
  std::string text;
  for (const std::size_t i : shown_) {
    text += padded(one_line(cells.at(i)), widths_[i], columns_[i].numeric) + std::string(gap, ' ');
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return cut(text, output_size().columns) + '\n';
}

}  // namespace kevo::cli
