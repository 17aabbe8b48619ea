// What the period cost, and what interrupted it.
#include "cli/report/figures.hpp"
#include "cli/report/parts.hpp"
#include "daemon/protocol/format.hpp"
#include "util/text.hpp"

namespace kevo::page {
namespace {

Html account_row(const std::string& model, const findings::ModelAccount& account) {
  return Html(
      "<tr><td>{}</td><td><b>{}</b></td><td>{}</td><td>{}</td><td>{}</td><td>{}</td>"
      "<td>{} of {}</td><td>{}</td></tr>",
      model, usd_text(account.usd), count_text(account.replies), count_text(account.failed_calls),
      count_text(account.input_tokens), count_text(account.output_tokens),
      count_text(account.right_kernels), count_text(account.kernels),
      count_text(account.champions));
}

Html holdup_item(const findings::Holdup& holdup) {
  std::vector<std::string> notes;
  if (holdup.count > 1) {
    notes.push_back(fmt::format("{} times since {}", count_text(holdup.count), date(holdup.first)));
  }
  if (holdup.seconds >= 1) notes.push_back(span_text(holdup.seconds) + " in all");
  return Html(
      R"(<li><span class="quiet">{}</span><span><b>{} {}</b> {} <small>{}</small></span></li>)",
      date(holdup.last), replace_all(holdup.kind, "_", " "), holdup.subject, holdup.text,
      fmt::format("{}", fmt::join(notes, ", ")));
}

}  // namespace

Html cost_part(const findings::Accounts& models) {
  Html rows;
  for (const auto& [model, account] : models) rows += account_row(model, account);
  const Html table(
      R"(<div class="scroll"><table class="numbers"><tr><th>Model</th><th>Spent</th><th>Replies</th>)"
      "<th>Failed calls</th><th>Tokens in</th><th>Tokens out</th><th>Right kernels</th>"
      "<th>Champions</th></tr>{}</table></div>",
      rows);
  return Html(
      R"(<section id="cost"><h2>Cost by model</h2>{}</section>)",
      models.empty() ? Html(R"(<p class="quiet">No model replied in this period.</p>)") : table);
}

Html interruptions_part(const findings::Findings& findings) {
  Html items;
  std::int64_t left_out = findings.interruptions;
  for (const findings::Holdup& holdup : findings.holdups) {
    items += holdup_item(holdup);
    left_out -= holdup.count;
  }
  if (left_out > 0)
    items += Html(R"(<li class="quiet">And {} earlier.</li>)", count_text(left_out));
  return Html(R"(<section id="interruptions"><h2>Interruptions</h2>{}</section>)",
              items.empty() ? Html(R"(<p class="quiet">None was recorded in this period.</p>)")
                            : Html(R"(<ul class="events">{}</ul>)", items));
}

}  // namespace kevo::page
