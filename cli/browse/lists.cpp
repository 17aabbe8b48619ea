// The commands that print rows as kevod's pages come, so that a long list starts at once.
#include <fmt/format.h>

#include <chrono>

#include "cli/browse/browse.hpp"
#include "cli/client/client.hpp"
#include "cli/display/reports.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t default_limit = 50;
constexpr std::size_t text_bytes = 240;
constexpr std::size_t text_columns = 24;

/// One listing or JSON array, up to --limit rows, from the pages of one request or several.
class RowStream {
 public:
  RowStream(const Invocation& invocation, std::vector<Column> columns,
            Cells (*cells_of)(const Json&))
      : json_(invocation.json()),
        limit_(invocation.whole_number("limit").value_or(default_limit)),
        limit_was_given_(invocation.has("limit")),
        listing_(std::move(columns)),
        cells_of_(cells_of) {}

  void read(Client& client, const std::string& command, Json request) {
    // One row beyond the limit tells whether there are more. A page of `search` is not its hits.
    if (limit_ > 0 && command != "search") request["limit"] = limit_ + 1;
    while (!more_) {
      const Json page = client.call(command, request);
      write(page["items"]);
      if (text_of(page, "next").empty()) return;
      request["after"] = page["next"];
      // Whether there are more could take the rest of the archive to find out.
      more_ = more_ || (limit_ > 0 && written_ == limit_);
    }
  }

  /// Notes go to standard error, so that a pipe gets only rows.
  int end(const std::string& if_empty) const {
    if (json_) {
      print(written_ == 0 ? "[]\n" : "\n]\n");
    } else if (written_ == 0) {
      complain(paragraph(if_empty));
    } else if (more_ && !limit_was_given_) {
      complain(styled(Style::faint, fmt::format("The first {}; --limit 0 gives all.", limit_)) +
               '\n');
    }
    return exit_done;
  }

 private:
  void write(const Json& items) {
    std::string text;
    Rows rows;
    for (const Json& item : items) {
      more_ = limit_ > 0 && written_ == limit_;
      if (more_) break;
      if (json_) {
        text += (written_ == 0 ? "[\n  " : ",\n  ") + json_text(item, -1);
      } else {
        rows.push_back(cells_of_(item));
      }
      ++written_;
    }
    print(text + listing_.lines(rows));
  }

  bool json_;
  std::size_t limit_;
  bool limit_was_given_;
  Listing listing_;
  Cells (*cells_of_)(const Json&);
  std::size_t written_ = 0;
  bool more_ = false;
};

template <NamedEnum E>
std::vector<std::string> choices_of(E kind) {
  const auto names = names_of(kind);
  return {names.begin(), names.end()};
}

Json filters_of(const Invocation& invocation) {
  Json filters = Json::object();
  if (invocation.has("verdict"))
    filters["verdict"] = invocation.choice("verdict", choices_of(Verdict{}));
  if (invocation.has("origin"))
    filters["origin"] = invocation.choice("origin", choices_of(Origin{}));
  if (const auto island = invocation.whole_number("island")) filters["island"] = *island;
  for (const char* option : {"idea", "model", "device"}) {
    if (invocation.has(option)) filters[option] = invocation.options.at(option);
  }
  if (const auto seconds = invocation.seconds("since")) {
    filters["since"] =
        static_cast<Timestamp>(std::max(static_cast<double>(wall_time()) - 1000 * *seconds, 0.0));
  }
  return filters;
}

/// Of a compiler's output, the first complaint.
std::string reason_text(const std::string& reason) {
  constexpr std::string_view mark = "error: ";
  const std::size_t error = reason.find(mark);
  return headline(reason.substr(error == std::string::npos ? 0 : error + mark.size()), text_bytes);
}

Cells kernel_cells(const Json& kernel) {
  const bool by_knobs = kernel["origin"] == "tuner" || kernel["idea"].is_null();
  std::string about =
      by_knobs ? knobs_text(kernel) : first_sentence(text_of(kernel, "idea"), text_bytes);
  if (kernel["verdict"].is_string() && kernel["verdict"] != "ok")
    about = reason_text(kernel["reason"]);
  return {short_id(kernel["id"]), standing_text(kernel),     time_cell(kernel["time_ms"]),
          ago(kernel["created"]), text_of(kernel, "origin"), about};
}

Cells idea_cells(const Json& idea) {
  return {short_id(idea["id"]),      gain_cell(idea["gain"]),
          idea["attempts"].dump(),   idea["failures"].dump(),
          text_of(idea, "category"), first_sentence(text_of(idea, "text"), text_bytes)};
}

/// Keeps the match in sight, however little of its line fits.
Cells match_cells(const Json& match) {
  const std::size_t lead_bytes = output_size().columns < 100 ? 12 : 40;
  std::string before = one_line(text_of(match, "before"));
  before.erase(0, before.find_first_not_of(' '));
  if (before.size() > lead_bytes) before = "..." + before.substr(before.size() - lead_bytes + 3);
  return {short_id(match["id"]), text_of(match, "problem"),
          match["kind"] == "idea" ? "idea" : "line " + match["line"].dump(), match["count"].dump(),
          before + styled(Style::accent, text_of(match, "match")) + text_of(match, "after")};
}

}  // namespace

int list(const Invocation& invocation) {
  Json request = filters_of(invocation);
  const bool filtered = !request.empty();
  request["fastest"] =
      invocation.choice("sort", {"newest", "fastest"}) == "fastest" || invocation.has("fastest");
  RowStream rows(invocation,
                 {{"ID"},
                  {.heading = "VERDICT", .min_width = 13},
                  {.heading = "TIME", .numeric = true, .min_width = 8},
                  {.heading = "MADE", .numeric = true, .dispensable = 2, .min_width = 7},
                  {.heading = "ORIGIN", .dispensable = 1},
                  {.heading = "IDEA, KNOBS OR REASON", .min_width = text_columns}},
                 kernel_cells);
  request["problem"] = problem_argument(invocation.words[0]);
  Client client;
  rows.read(client, "list", request);
  return rows.end(filtered ? "No kernel passes those filters." : "No kernels yet.");
}

int ideas(const Invocation& invocation) {
  RowStream rows(invocation,
                 {{"ID"},
                  {.heading = "GAIN", .numeric = true, .min_width = 6},
                  {.heading = "TRIES", .numeric = true, .dispensable = 1},
                  {.heading = "FAILED", .numeric = true, .dispensable = 2},
                  {.heading = "CATEGORY", .dispensable = 3, .min_width = 11},
                  {.heading = "IDEA", .min_width = 40}},
                 idea_cells);
  Client client;
  rows.read(client, "ideas", {{"problem", problem_argument(invocation.words[0])}});
  return rows.end("No ideas yet.");
}

int search(const Invocation& invocation) {
  if (invocation.words[0].empty()) throw UsageError("search needs some text to find");
  Json request{{"text", invocation.words[0]},
               {"in", invocation.choice("in", {"ideas", "sources"})}};
  Client client;
  const Json status = client.call(
      "status",
      {{"problems", problem_arguments({invocation.words.begin() + 1, invocation.words.end()})}});
  std::size_t widest_name = 0;
  for (const Json& problem : status["problems"]) {
    widest_name = std::max(widest_name, text_of(problem, "problem").size());
  }
  RowStream rows(invocation,
                 {{"ID"},
                  {.heading = "PROBLEM", .dispensable = 1, .min_width = widest_name},
                  {.heading = "WHERE", .min_width = 9},
                  {.heading = "HITS", .numeric = true, .dispensable = 2},
                  {.heading = "FIRST HIT", .min_width = 36}},
                 match_cells);
  for (const Json& problem : status["problems"]) {
    request["problem"] = problem["problem"];
    rows.read(client, "search", request);
  }
  return rows.end("Nothing holds that text.");
}

}  // namespace kevo::cli
