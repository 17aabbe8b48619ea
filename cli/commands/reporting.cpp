#include <fstream>

#include "cli/commands/commands.hpp"
#include "cli/commands/user_files.hpp"
#include "cli/report/page.hpp"
#include "util/descriptor.hpp"

namespace kevo::cli {
namespace {

constexpr std::ptrdiff_t rows_a_request = 32;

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
  const std::string file = invocation.output("FILE");
  if (file == "-" && invocation.json()) throw UsageError("with --json, -o must name a file");
  if (file != "-") check_replaceable(file, report_file);
  const Timestamp since = filter_options(invocation).since;
  const api::Report report = call(api::report, {problem_refs(invocation.words), since});
  const std::string html = page::render(report);
  if (file == "-") return finish(invocation, {}, html);
  write_file(file, html);
  Json problems = Json::array();
  for (const api::ProblemReport& problem : report.problems)
    problems.push_back(advice_view(problem));
  const std::string conclusion = page::conclusion(report);
  return finish(invocation,
                {{"file", file},
                 {"bytes", html.size()},
                 {"conclusion", conclusion},
                 {"problems", problems},
                 {"models", report.models}},
                fmt::format("{}.\nWrote {}\n", conclusion, file));
}

int write_dataset(const Invocation& invocation) {
  const std::string file = invocation.has("output") ? invocation.output("FILE") : "-";
  if (file != "-") check_replaceable(file, dataset_file);
  const auto limit = static_cast<std::int64_t>(invocation.whole_number("limit").value_or(0));
  api::DatasetRequest request{
      {}, filter_options(invocation), invocation.has("pairs"), invocation.number("min-gain")};
  Client client;
  request.problems = problem_refs(invocation.words);
  const api::DatasetPicks by_problem = client.call(api::dataset_picks, request);

  std::ofstream out;
  const auto write = [&](const std::string& line) {
    if (file == "-") return print(line);
    if (!(out << line << std::flush)) throw_system_error("cannot write " + file);
  };
  if (file != "-") out.open(file, std::ios::binary);
  write("");
  std::int64_t rows = 0;
  const auto wants_more = [&] { return limit == 0 || rows < limit; };
  for (const auto& [problem, picks] : by_problem) {
    for (auto next = picks.begin(); next != picks.end() && wants_more();) {
      const auto first = std::exchange(next, next + std::min(rows_a_request, picks.end() - next));
      for (const Json& row : client.call(api::dataset_rows, {{problem}, {first, next}})) {
        if (!wants_more()) break;
        write(json_text(row, -1) + '\n');
        ++rows;
      }
    }
  }
  if (rows == 0) {
    complain(request.pairs ? "kevo: no siblings that pass the filters differ beyond noise\n"
                           : "kevo: no judged kernel passes the filters\n");
  }
  if (file == "-") return exit_done;
  return finish(invocation, {{"file", file}, {"rows", rows}},
                fmt::format("Wrote {} to {}\n", counted(rows, "row"), file));
}

}  // namespace

Commands reporting_commands() {
  return {
      {.usage = "report [PROBLEM...] -o FILE",
       .summary = "Write a page that says what to ship, why it is faster and what it cost",
       .details = "The page is one HTML file, with no script, and needs no network.",
       .example = "kevo report -o night.html --since 12h",
       .options = {{"output,o", "FILE", "the page to write; - for standard output"},
                   {"since", "TIME", "only this much of the past, such as 12h or 7d"}},
       .run = write_report},
      {.usage = "dataset [PROBLEM...]",
       .summary = "Stream training data as JSON Lines",
       .details = "A row is a kernel with its problem, parent, idea, verdict and gain. With "
                  "--pairs it is two kernels of one parent, of which one is better beyond noise.",
       .example = "kevo dataset --origin model --min-gain 1.05 -o gains.jsonl",
       .options =
           with_filters({{"output,o", "FILE", "the file to write, in place of standard output"},
                         {"pairs", "", "preference pairs of siblings"},
                         {"min-gain", "RATIO", "only gains of at least this much, such as 1.05"},
                         {"limit", "N", "at most N rows; 0, as usual, for all"}}),
       .run = write_dataset},
  };
}

}  // namespace kevo::cli
