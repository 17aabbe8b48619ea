#include <fmt/format.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>
#include <utility>

#include "cli/client/client.hpp"
#include "cli/commands/commands.hpp"
#include "cli/display/advice.hpp"
#include "cli/display/reports.hpp"
#include "cli/report/advice.hpp"
#include "cli/report/page.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/files.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

constexpr std::ptrdiff_t rows_a_request = 32;

/// The members that both commands' requests have.
Json scope_of(const Invocation& invocation) {
  Json scope = Json::object();
  if (const auto seconds = invocation.seconds("since")) {
    scope["since"] =
        static_cast<Timestamp>(std::max(static_cast<double>(wall_time()) - 1000 * *seconds, 0.0));
  }
  scope["problems"] = problem_arguments(invocation.words);
  return scope;
}

/// Empty for standard output.
std::string output_of(const Invocation& invocation) {
  const std::string file = invocation.has("output") ? invocation.options.at("output") : "-";
  if (file.empty()) throw UsageError("-o needs a file's name, or - for standard output");
  return file == "-" ? "" : file;
}

void add_advice(api::ProblemReport& problem, const Json& best) {
  if (best.is_null()) return;
  const Advice advice = advice_on(best);
  problem.why = advice.why;
  problem.advice = advice.answer == Advice::Answer::yes    ? api::Advice::ship
                   : advice.answer == Advice::Answer::look ? api::Advice::look_first
                                                           : api::Advice::keep_baseline;
}

api::Report fetch_findings(const Invocation& invocation) {
  const Json answer = Client().call("report", scope_of(invocation));
  auto found = answer.get<api::Report>();
  for (auto& problem : found.problems) add_advice(problem, answer.at("best").at(problem.name));
  return found;
}

Json advice_view(const api::ProblemReport& problem) {
  const auto& champion = problem.champion;
  return {{"problem", problem.name},
          {"advice", problem.advice},
          {"why", problem.why},
          {"improved", page::improved(problem)},
          {"id", champion ? Json(champion->kernel) : Json()},
          {"speedup", champion ? Json(champion->confirmation.speedup.value) : Json()}};
}

int write_report(const Invocation& invocation) {
  if (!invocation.has("output")) throw UsageError("report needs -o FILE, such as -o night.html");
  const std::string file = output_of(invocation);
  if (file.empty() && invocation.json()) throw UsageError("with --json, -o must name a file");
  const api::Report found = fetch_findings(invocation);
  const std::string html = page::render(found);
  if (file.empty()) {
    print(html);
    return exit_done;
  }
  write_file(file, html);
  Json problems = Json::array();
  for (const auto& problem : found.problems) problems.push_back(advice_view(problem));
  const std::string conclusion = page::conclusion(found);
  return report(
      invocation,
      {{"file", file}, {"bytes", html.size()}, {"conclusion", conclusion}, {"problems", problems}},
      fmt::format("{}.\nWrote {}\n", conclusion, file));
}

template <NamedEnum Choice>
void pass_choice(const Invocation& invocation, const std::string& option, Json& request) {
  if (!invocation.has(option)) return;
  const auto names = names_of(Choice{});
  request[option] = invocation.choice(option, {names.begin(), names.end()});
}

Json selection_of(const Invocation& invocation) {
  Json request = scope_of(invocation);
  request["pairs"] = invocation.has("pairs");
  request["min_gain"] = invocation.number("min-gain");
  pass_choice<Verdict>(invocation, "verdict", request);
  pass_choice<Origin>(invocation, "origin", request);
  if (invocation.has("model")) request["model"] = invocation.options.at("model");
  return request;
}

/// JSON Lines, to a file or to standard output.
class LineWriter {
 public:
  explicit LineWriter(std::string file) : file_(std::move(file)) {
    if (file_.empty()) return;
    out_.open(file_, std::ios::binary);
    require_good();
  }

  void write(const Json& row) {
    // ASCII keeps every control character escaped, so nothing reaches a terminal or ends a line.
    const std::string line = row.dump(-1, ' ', /*ensure_ascii=*/true) + '\n';
    ++rows_;
    if (file_.empty()) return print(line);
    out_ << line << std::flush;
    require_good();
  }

  std::int64_t rows() const { return rows_; }

 private:
  void require_good() const {
    if (!out_) throw Error(fmt::format("cannot write {}: {}", file_, std::strerror(errno)));
  }

  std::string file_;
  std::ofstream out_;
  std::int64_t rows_ = 0;
};

int write_dataset(const Invocation& invocation) {
  const std::string file = output_of(invocation);
  const auto limit = static_cast<std::int64_t>(invocation.whole_number("limit").value_or(0));
  Client client;
  const Json by_problem = client.call("dataset_picks", selection_of(invocation));

  LineWriter writer(file);
  const auto wants_more = [&] { return limit == 0 || writer.rows() < limit; };
  for (const auto& [problem, picks] : by_problem.items()) {
    for (auto next = picks.begin(); next != picks.end() && wants_more();) {
      const auto first = std::exchange(next, next + std::min(rows_a_request, picks.end() - next));
      const Json request{{"problem", problem}, {"picks", Json(first, next)}};
      for (const Json& row : client.call("dataset_rows", request)) {
        if (wants_more()) writer.write(row);
      }
    }
  }
  if (writer.rows() == 0) {
    complain(invocation.has("pairs")
                 ? "kevo: no siblings that pass the filters differ beyond noise\n"
                 : "kevo: no judged kernel passes the filters\n");
  }
  if (file.empty()) return exit_done;
  return report(invocation, {{"file", file}, {"rows", writer.rows()}},
                fmt::format("Wrote {} to {}\n", counted(writer.rows(), "row"), file));
}

}  // namespace

std::vector<Command> reporting_commands() {
  return {
      {.name = "report",
       .arguments = "[PROBLEM...] -o FILE",
       .max_words = any_number,
       .summary = "Write a page that says what to ship, why it is faster and what it cost",
       .details = "The page is one HTML file, with no script, and needs no network.",
       .example = "kevo report -o night.html --since 12h",
       .options = {{"output,o", "FILE", "the page to write; - for standard output"},
                   {"since", "TIME", "only this much of the past, such as 12h or 7d"}},
       .run = write_report},
      {.name = "dataset",
       .arguments = "[PROBLEM...]",
       .max_words = any_number,
       .summary = "Stream training data as JSON Lines",
       .details = "A row is a kernel with its problem, parent, idea, verdict and gain. With "
                  "--pairs it is\n"
                  "two kernels of one parent, of which one is better beyond noise.",
       .example = "kevo dataset --origin model --min-gain 1.05 -o gains.jsonl",
       .options = {{"output,o", "FILE", "the file to write, in place of standard output"},
                   {"pairs", "", "preference pairs of siblings"},
                   {"verdict", "NAME", "only this verdict, such as ok or wrong"},
                   {"origin", "NAME", "only model, tuner, user, seed or reference"},
                   {"model", "NAME", "only sources that this model wrote"},
                   {"min-gain", "RATIO", "only gains of at least this much, such as 1.05"},
                   {"since", "TIME", "only this much of the past, such as 12h or 7d"},
                   {"limit", "N", "at most N rows; 0, as usual, for all"}},
       .run = write_dataset},
  };
}

}  // namespace kevo::cli
