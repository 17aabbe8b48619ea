#include "evo/replies/edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <iterator>
#include <span>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::replies {
namespace {

constexpr std::size_t quote_bytes = 1200;

enum class Marker { none, search, divider, replace };

struct Edit {
  Lines search;
  Lines replacement;
};

/// The lines from `begin` up to `end`.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

Marker marker_in(std::string_view line) {
  line = trim(line);
  if (line == "=======") return Marker::divider;
  if (line.ends_with('>')) line = trim(line.substr(0, line.size() - 1));
  if (line == "<<<<<<< SEARCH") return Marker::search;
  return line == ">>>>>>> REPLACE" ? Marker::replace : Marker::none;
}

[[noreturn]] void reject_markers(std::size_t number) {
  throw Error(
      fmt::format("Edit {} is malformed. An edit has exactly three marker lines, in this order: "
                  "`<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`.",
                  number));
}

std::vector<Edit> read_edits(const Lines& lines) {
  std::vector<Edit> edits;
  Marker last = Marker::replace;
  for (const std::string_view line : lines) {
    const Marker marker = marker_in(line);
    if (last == Marker::replace) {  // Between edits, where a divider may underline a heading.
      if (marker == Marker::replace) reject_markers(edits.size() + 1);
      if (marker != Marker::search) continue;
      edits.emplace_back();
      last = marker;
    } else if (marker == Marker::none) {
      (last == Marker::search ? edits.back().search : edits.back().replacement).push_back(line);
    } else if (marker == (last == Marker::search ? Marker::divider : Marker::replace)) {
      last = marker;
    } else {
      reject_markers(edits.size());
    }
  }
  if (last != Marker::replace) {
    throw Error(fmt::format("The reply is truncated: edit {} has no `>>>>>>> REPLACE` line.",
                            edits.size()));
  }
  return edits;
}

/// A text's lines that are not blank, without their whitespace.
struct Squeezed {
  std::vector<std::string> lines;
  std::vector<std::size_t> positions;  ///< Of each in the text.
};

Squeezed squeezed(const Lines& lines) {
  Squeezed result;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string line;
    std::ranges::copy_if(lines[i], std::back_inserter(line),
                         [](unsigned char c) { return std::isspace(c) == 0; });
    if (line.empty()) continue;
    result.lines.push_back(std::move(line));
    result.positions.push_back(i);
  }
  return result;
}

template <class Line>
std::vector<Span> occurrences(const std::vector<Line>& text, const std::vector<Line>& wanted) {
  std::vector<Span> found;
  for (std::size_t at = 0; at + wanted.size() <= text.size(); ++at) {
    if (std::ranges::equal(std::span(text).subspan(at, wanted.size()), wanted)) {
      found.push_back({at, at + wanted.size()});
    }
  }
  return found;
}

/// How many bytes two lines share at their starts and ends.
std::size_t likeness(const std::string& a, const std::string& b) {
  const auto head = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto tail = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  return std::min({static_cast<std::size_t>(head + tail), a.size(), b.size()});
}

/// The stretch of `text`, no longer than `wanted`, that is most like it.
Span nearest(const std::vector<std::string>& text, const std::vector<std::string>& wanted) {
  const std::size_t length = std::min(text.size(), wanted.size());
  std::size_t best = 0;
  std::size_t best_score = 0;
  for (std::size_t at = 0; at + length <= text.size(); ++at) {
    std::size_t score = 0;
    for (std::size_t i = 0; i < length; ++i) score += likeness(text[at + i], wanted[i]);
    if (score > best_score) {
      best = at;
      best_score = score;
    }
  }
  return {best, best + length};
}

Span in_text(Span span, const Squeezed& text) {
  return {text.positions[span.begin], text.positions[span.end - 1] + 1};
}

Lines lines_in(const Lines& lines, Span span) {
  const auto part = std::span(lines).subspan(span.begin, span.end - span.begin);
  return {part.begin(), part.end()};
}

Span locate(const Lines& source, const Lines& search, std::size_t number) {
  const Squeezed wanted = squeezed(search);
  if (wanted.lines.empty()) {
    throw Error(fmt::format(
        "The SEARCH part of edit {} is empty. To insert, search for a neighbouring line and repeat "
        "it in the replacement.",
        number));
  }
  const Squeezed text = squeezed(source);
  if (text.lines.empty()) throw Error("There is no source to edit. Send the whole file.");

  std::vector<Span> found = occurrences(source, search);
  if (found.empty()) {
    found = occurrences(text.lines, wanted.lines);
    for (Span& span : found) span = in_text(span, text);
  }
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    const Lines near = lines_in(source, in_text(nearest(text.lines, wanted.lines), text));
    throw Error(fmt::format(
        "The SEARCH part of edit {} is not in the source; it must repeat whole lines. The nearest "
        "are:\n{}",
        number, shortened(joined(near), quote_bytes)));
  }
  throw Error(fmt::format(
      "The SEARCH part of edit {} matches {} places. Add neighbouring lines to make it unique:\n{}",
      number, found.size(), shortened(joined(search), quote_bytes)));
}

Lines replaced(const Lines& source, Span span, const Lines& replacement) {
  Lines result = lines_in(source, {0, span.begin});
  std::ranges::copy(replacement, std::back_inserter(result));
  std::ranges::copy(std::span(source).subspan(span.end), std::back_inserter(result));
  return result;
}

}  // namespace

bool has_edits(const Lines& lines) {
  return std::ranges::any_of(
      lines, [](std::string_view line) { return marker_in(line) == Marker::search; });
}

ParsedCode apply_edits(const Lines& lines, std::string_view parent) {
  try {
    Lines source = lines_of(parent);
    std::size_t number = 0;
    for (const Edit& edit : read_edits(lines)) {
      source = replaced(source, locate(source, edit.search, ++number), edit.replacement);
    }
    if (source.empty()) throw Error("The edits delete the whole source.");
    return {.source = joined(source)};
  } catch (const Error& fault) {
    return {.fault = std::string("No edit was applied. ") + fault.what()};
  }
}

}  // namespace kevo::replies
