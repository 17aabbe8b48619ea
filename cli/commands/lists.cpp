// The commands that print rows as kevod's pages come, so that a long list starts at once.
#include "cli/commands/commands.hpp"

namespace kevo::cli {
namespace {

constexpr std::size_t default_limit = 50;
constexpr std::size_t text_bytes = 240;

api::Lines cells_of(const api::KernelRow& kernel) {
  const bool by_knobs = kernel.origin == Origin::tuner || !kernel.idea;
  std::string about = by_knobs ? describe(kernel.knobs) : idea_summary(kernel);
  if (kernel.verdict && kernel.verdict != Verdict::ok)
    about = first_error(kernel.reason, text_bytes);
  return {short_id(kernel.id),
          standing_text(kernel),
          kernel.time_ms ? time_text(*kernel.time_ms) : "-",
          ago(kernel.created),
          std::string(name_of(kernel.origin)),
          about};
}

api::Lines cells_of(const Idea& idea) {
  return {short_id(idea.id),
          gain_cell(idea.gain),
          count_text(idea.attempts),
          count_text(idea.failures),
          std::string(name_of(idea.category)),
          first_sentence(idea.text, text_bytes) +
              (idea.learned.empty() ? "" : " Learned: " + headline(idea.learned, text_bytes))};
}

api::Lines cells_of(const Event& event) {
  return {date_text(event.when), std::string(name_of(event.kind)), event_text(event)};
}

/// Keeps the match in sight, however little of its line fits.
api::Lines cells_of(const api::Match& match) {
  const std::size_t lead_bytes = output_size().columns < 100 ? 12 : 40;
  std::string before = one_line(match.before);
  before.erase(0, before.find_first_not_of(' '));
  if (before.size() > lead_bytes) before = "..." + before.substr(before.size() - lead_bytes + 3);
  return {short_id(match.id), match.problem,
          match.kind == "idea" ? "idea" : fmt::format("line {}", match.line),
          count_text(match.count), before + styled(Style::accent, match.match) + match.after};
}

/// One listing or JSON array, up to --limit rows, from the pages of one request or several.
class RowStream {
 public:
  RowStream(const Invocation& invocation, std::vector<Column> columns)
      : invocation_(invocation), listing_(std::move(columns)) {}

  template <class Request, class Item>
  void read(Client& client, api::Method<Request, api::PageOf<Item>> method, Request request) {
    // One row beyond the limit tells whether there are more. A page of `search` is not its hits.
    if (limit_ > 0 && !std::is_same_v<Item, api::Match>) request.limit = limit_ + 1;
    while (!more_) {
      const api::PageOf<Item> page = client.call(method, request);
      std::string json;
      Rows rows;
      for (const Item& item : page.items) {
        more_ = is_full();
        if (more_) break;
        json +=
            (written_++ == 0 ? "[\n  " : ",\n  ") + (invocation_.json() ? json_text(item, -1) : "");
        rows.push_back(cells_of(item));
      }
      print(invocation_.json() ? json : listing_.lines(rows));
      if (page.next.empty()) return;
      request.after = page.next;
      more_ = is_full();  // whether there are more could take the rest of the archive to find out
    }
  }

  /// Notes go to standard error, so that a pipe gets only rows.
  int end(const std::string& if_empty) const {
    if (invocation_.json()) {
      print(written_ == 0 ? "[]\n" : "\n]\n");
    } else if (written_ == 0) {
      complain(paragraph(if_empty));
    } else if (more_ && !invocation_.has("limit")) {
      complain(styled(Style::faint, fmt::format("The first {}; --limit 0 gives all.\n", limit_)));
    }
    return exit_done;
  }

 private:
  bool is_full() const { return limit_ > 0 && written_ == limit_; }

  const Invocation& invocation_;
  std::size_t limit_ = invocation_.whole_number("limit").value_or(default_limit);
  Listing listing_;
  std::size_t written_ = 0;
  bool more_ = false;
};

int list(const Invocation& invocation) {
  api::ListRequest request{{},
                           filter_options(invocation),
                           invocation.whole_number("island"),
                           invocation.text("idea"),
                           invocation.text("device")};
  const bool filtered = Json(request) != Json(api::ListRequest{});
  request.fastest =
      invocation.choice("sort", {"newest", "fastest"}) == "fastest" || invocation.has("fastest");
  RowStream rows(invocation,
                 {{"ID"},
                  {.heading = "VERDICT", .min_width = 13},
                  {.heading = "TIME", .numeric = true, .min_width = 8},
                  {.heading = "MADE", .numeric = true, .dispensable = 2, .min_width = 7},
                  {.heading = "ORIGIN", .dispensable = 1},
                  {.heading = "IDEA, KNOBS OR REASON", .min_width = 24}});
  Client client;
  request.problem = problem_ref(invocation.words[0]);
  rows.read(client, api::list, request);
  return rows.end(filtered ? "No kernel passes those filters." : "No kernels yet.");
}

int ideas(const Invocation& invocation) {
  RowStream rows(invocation, {{"ID"},
                              {.heading = "GAIN", .numeric = true, .min_width = 6},
                              {.heading = "TRIES", .numeric = true, .dispensable = 1},
                              {.heading = "FAILED", .numeric = true, .dispensable = 2},
                              {.heading = "CATEGORY", .dispensable = 3, .min_width = 11},
                              {.heading = "IDEA", .min_width = 40}});
  Client client;
  rows.read(client, api::ideas, {problem_ref(invocation.words[0])});
  return rows.end("No ideas yet.");
}

int log(const Invocation& invocation) {
  RowStream rows(invocation, {{"WHEN"},
                              {.heading = "KIND", .dispensable = 1, .min_width = 9},
                              {.heading = "EVENT", .min_width = 56}});
  Client client;
  rows.read(client, api::log, {problem_refs(invocation.words), filter_options(invocation).since});
  return rows.end("Nothing has happened.");
}

int search(const Invocation& invocation) {
  if (invocation.words[0].empty()) throw UsageError("search needs some text to find");
  const std::string place = invocation.choice("in", {"ideas", "sources"});
  Client client;
  const api::Status status = client.call(
      api::status, {problem_refs({invocation.words.begin() + 1, invocation.words.end()})});
  std::size_t widest_name = 0;
  for (const auto& one : status.problems) widest_name = std::max(widest_name, one.problem.size());
  RowStream rows(invocation, {{"ID"},
                              {.heading = "PROBLEM", .dispensable = 1, .min_width = widest_name},
                              {.heading = "WHERE", .min_width = 9},
                              {.heading = "HITS", .numeric = true, .dispensable = 2},
                              {.heading = "FIRST HIT", .min_width = 36}});
  for (const api::ProblemStatus& one : status.problems) {
    rows.read(client, api::search, {{.problem = {one.problem}}, invocation.words[0], place});
  }
  return rows.end("Nothing holds that text.");
}

}  // namespace

Commands list_commands() {
  const Option limit{"limit", "N", "at most N rows; the default is 50, and 0 gives all"};
  return {
      {.usage = "list PROBLEM",
       .summary = "List a problem's kernels, newest first",
       .example = "kevo list softmax --sort fastest --since 12h",
       .options =
           with_filters({{"sort", "newest|fastest", "fastest gives only distinct, right kernels"},
                         {"fastest", "", "the same as --sort fastest"},
                         {"island", "N", "only those of this island"},
                         {"idea", "IDEA", "only those that try the idea with this id"},
                         {"device", "NAME", "as judged on this device; a part of its name will do"},
                         limit}),
       .run = list},
      {.usage = "ideas PROBLEM",
       .summary = "List a problem's ideas, the greatest gain first",
       .example = "kevo ideas softmax",
       .options = {limit},
       .run = ideas},
      {.usage = "log [PROBLEM...]",
       .summary = "List what has happened, newest first",
       .details = "It has new champions, withdrawals, exports, your own commands and trouble, and "
                  "lasts across restarts.",
       .example = "kevo log softmax --since 12h",
       .options = {{"since", "TIME", "only the last 90m, 12h or 2d"}, limit},
       .run = log},
      {.usage = "search TEXT [PROBLEM...]",
       .summary = "Find text in ideas and sources, like grep",
       .details = "TEXT is plain text, and its case does not matter. Knob variants are left out, "
                  "since they share their parent's source.",
       .example = "kevo search wgmma matmul --in sources",
       .options = {{"in", "ideas|sources", "look only there"}, limit},
       .run = search},
  };
}

}  // namespace kevo::cli
