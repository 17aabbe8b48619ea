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

constexpr std::size_t min_marker_length = 4;

enum class Marker { none, search, replace };

/// The lines from `begin` up to `end`.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// How often the first character of the trimmed line is repeated.
std::size_t run_length(std::string_view line) {
  line = trim(line);
  return line.empty() ? 0 : std::min(line.find_first_not_of(line.front()), line.size());
}

/// Models miscount the signs, and some write `------- SEARCH` and `+++++++ REPLACE`.
Marker marker_in(std::string_view line) {
  line = trim(line);
  if (run_length(line) < min_marker_length) return Marker::none;
  std::string_view rest = line.substr(run_length(line));
  if (rest.ends_with('>')) rest.remove_suffix(1);
  const std::string word = lowercase(trim(rest));
  if (word == "search" && contains("<-", line.substr(0, 1))) return Marker::search;
  return word == "replace" && contains(">+", line.substr(0, 1)) ? Marker::replace : Marker::none;
}

bool is_divider(std::string_view line) {
  line = trim(line);
  return line.starts_with('=') && line.size() >= min_marker_length &&
         run_length(line) == line.size();
}

[[noreturn]] void reject_markers(std::size_t number) {
  throw Error(
      fmt::format("Edit {} is malformed. An edit has exactly three marker lines, in this order: "
                  "`<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE`.",
                  number));
}

/// Of several rules of equals signs, only one as long as the opening marker divides.
Edit divided(const Lines& body, std::size_t marker_length, std::size_t number) {
  const bool several = std::ranges::count_if(body, is_divider) > 1;
  const auto divides = [&](std::string_view line) {
    return is_divider(line) && (!several || run_length(line) == marker_length);
  };
  if (std::ranges::count_if(body, divides) != 1) reject_markers(number);
  const auto divider = std::ranges::find_if(body, divides);
  return {.search = {body.begin(), divider}, .replacement = {divider + 1, body.end()}};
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

[[noreturn]] void reject_ambiguous(std::size_t number, std::size_t places,
                                   std::string_view search) {
  throw Error(fmt::format(
      "The SEARCH part of edit {} matches {} places. Add neighbouring lines to make it unique:\n{}",
      number, places, shortened(search, quote_bytes)));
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
  reject_ambiguous(number, found.size(), joined(search));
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

EditsInText read_edits(const Lines& lines) {
  EditsInText text;
  std::vector<Edit>& edits = text.edits;
  std::size_t marker_length = 0;  // Zero between edits.
  Lines body;
  for (const std::string_view line : lines) {
    const Marker marker = marker_in(line);
    if (marker == Marker::none) {
      (marker_length == 0 ? text.others : body).push_back(line);
      continue;
    }
    if ((marker == Marker::search) != (marker_length == 0)) reject_markers(edits.size() + 1);
    if (marker == Marker::replace) edits.push_back(divided(body, marker_length, edits.size() + 1));
    marker_length = marker == Marker::search ? run_length(line) : 0;
    body.clear();
  }
  if (marker_length != 0) {
    throw Error(fmt::format("The reply is truncated: edit {} has no `>>>>>>> REPLACE` line.",
                            edits.size() + 1));
  }
  return text;
}

bool quotes(std::string_view part, std::string_view whole) {
  const std::vector<std::string> wanted = squeezed(lines_of(part)).lines;
  return !occurrences(squeezed(lines_of(whole)).lines, wanted).empty();
}

ParsedCode apply_edits(const Lines& lines, std::string_view parent) {
  try {
    Lines source = lines_of(parent);
    std::size_t number = 0;
    for (const Edit& edit : read_edits(lines).edits) {
      source = replaced(source, locate(source, edit.search, ++number), edit.replacement);
    }
    if (source.empty()) throw Error("The edits delete the whole source.");
    return {.source = joined(source)};
  } catch (const Error& fault) {
    return {.fault = std::string("No edit was applied. ") + fault.what()};
  }
}

std::string apply_edit(std::string_view source, std::string_view search,
                       std::string_view replacement, std::size_t number) {
  // A SEARCH/REPLACE block ends both with a newline, even where they are part of a line.
  if (search.ends_with('\n') && !contains(source, search) && !quotes(search, source)) {
    search.remove_suffix(1);
    if (replacement.ends_with('\n')) replacement.remove_suffix(1);
  }
  std::size_t places = 0;
  if (!trim(search).empty()) {
    for (auto at = source.find(search); at != source.npos; at = source.find(search, at + 1))
      ++places;
  }
  if (places == 1)
    return std::string(source).replace(source.find(search), search.size(), replacement);
  if (places > 1 && !quotes(search, source)) reject_ambiguous(number, places, search);
  const Lines lines = lines_of(source);
  return joined(replaced(lines, locate(lines, lines_of(search), number), lines_of(replacement)));
}

}  // namespace kevo::replies
