// What the period cost, and what interrupted it.
#include "cli/report/parts.hpp"
#include "util/text.hpp"

namespace kevo::page {
namespace {

Html account_row(const std::string& model, const api::ModelAccount& account) {
  return Html(
      "<tr><td>{}</td><td><b>{}</b></td><td>{}</td><td>{}</td><td>{}</td><td>{}</td>"
      "<td>{} of {}</td><td>{}</td></tr>",
      model, usd_text(account.usd), count_text(account.replies), count_text(account.failed_calls),
      count_text(account.input_tokens), count_text(account.output_tokens),
      count_text(account.right_kernels), count_text(account.kernels),
      count_text(account.champions));
}

Html outage_item(const api::Outage& outage) {
  std::vector<std::string> notes;
  if (outage.count > 1) {
    notes.push_back(fmt::format("{} times since {}", count_text(outage.count), date(outage.first)));
  }
  if (outage.seconds >= 1) notes.push_back(span_text(outage.seconds) + " in all");
  return Html(
      R"(<li><span class="quiet">{}</span><span><b>{} {}</b> {} <small>{}</small></span></li>)",
      date(outage.last), replace_all(outage.kind, "_", " "), outage.subject, outage.text,
      fmt::format("{}", fmt::join(notes, ", ")));
}

}  // namespace

double usd_of_replies(const api::Report& report) {
  double usd = 0;
  for (const auto& [model, account] : report.models) usd += account.usd;
  return usd;
}

Html cost_part(const api::Report& report) {
  const api::Accounts& models = report.models;
  const double rest = report.spent_usd - usd_of_replies(report);
  const Html remark =
      rest < 0.005
          ? Html()
          : Html(
                R"(<p class="quiet">{} has been spent in all. The other {} went to other problems or )"
                "periods, or to calls that ended with no reply.</p>",
                usd_text(report.spent_usd), usd_text(rest));
  Html rows;
  for (const auto& [model, account] : models) rows += account_row(model, account);
  const Html table(
      R"(<div class="scroll"><table class="numbers"><tr><th>Model</th><th>Spent</th><th>Replies</th>)"
      "<th>Failed calls</th><th>Tokens in</th><th>Tokens out</th><th>Right kernels</th>"
      "<th>Champions</th></tr>{}</table></div>",
      rows);
  return Html(
      R"(<section id="cost"><h2>Cost by model</h2>{}{}</section>)",
      models.empty() ? Html(R"(<p class="quiet">No model replied in this period.</p>)") : table,
      remark);
}

Html interruptions_part(const api::Report& report) {
  Html items;
  std::int64_t left_out = report.interruptions;
  for (const api::Outage& outage : report.outages) {
    items += outage_item(outage);
    left_out -= outage.count;
  }
  if (left_out > 0)
    items += Html(R"(<li class="quiet">And {} earlier.</li>)", count_text(left_out));
  return Html(R"(<section id="interruptions"><h2>Interruptions</h2>{}</section>)",
              items.empty() ? Html(R"(<p class="quiet">None was recorded in this period.</p>)")
                            : Html(R"(<ul class="events">{}</ul>)", items));
}

}  // namespace kevo::page
