#include "daemon/models/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::models {
namespace {

constexpr int format_version = 1;
constexpr std::int64_t day_ms = std::int64_t{24} * 60 * 60 * 1000;
constexpr std::size_t max_output_needs = 16;

Json json_of(const Cost& cost) {
  return {{"usd", cost.usd}, {"tokens", cost.tokens}};
}

// Strict, unlike the shared types' JSON: a missing figure must not read as nothing spent.
Cost cost_in(const Json& json) {
  return {.usd = json.at("usd").get<double>(), .tokens = json.at("tokens").get<std::int64_t>()};
}

std::string amount(double usd) {
  return fmt::format("${:.2f}", usd);
}

std::string amount(std::int64_t tokens) {
  return fmt::format("{} tokens", tokens);
}

template <class T>
std::string excess(std::string_view key, std::optional<T> cap, T spent, T worst,
                   bool from_flag = false) {
  if (!cap || spent + worst <= *cap) return "";
  const std::string fix =
      from_flag ? "run again with a new --budget"
                : fmt::format("raise {} under [budget]{}", key,
                              key.ends_with("day") ? " or wait for midnight UTC" : "");
  return fmt::format("the budget cannot cover another call: {} is left, and one can take {}; {}",
                     amount(std::max(*cap - spent, T{})), amount(worst), fix);
}

}  // namespace

Ledger::Ledger(std::string_view text, const BudgetSettings& budget) : budget_(budget) {
  if (text.empty()) return;
  try {
    const Json json = Json::parse(text);
    if (json.at("version") != format_version) {
      throw Error("the record of spending is from a newer kevo; upgrade this one");
    }
    day_ = json.at("day").get<std::int64_t>();
    day_left_ = json.value("day_left", day_left_);
    output_needs_ = json.value("output_needs", output_needs_);
    backoff_ = json.value("backoff", backoff_);
    today_ = cost_in(json.at("today"));
    for (const auto& [model, cost] : json.at("spent").items()) spent_[model] = cost_in(cost);
    for (const Json& call : json.at("reserved")) {
      charge(call.at("model").get<std::string>(), cost_in(call.at("worst")));
    }
  } catch (const Json::exception& error) {
    throw Error(fmt::format("the record of spending is damaged ({}); restore the archive's backup",
                            error.what()));
  }
}

std::string Ledger::text() const {
  Json json{{"version", format_version}, {"day", day_},
            {"day_left", day_left_},     {"output_needs", output_needs_},
            {"today", json_of(today_)},  {"spent", Json::object()},
            {"reserved", Json::array()}, {"backoff", backoff_}};
  for (const auto& [model, cost] : spent_) json["spent"][model] = json_of(cost);
  for (const auto& [ticket, call] : reservations_) {
    json["reserved"].push_back({{"model", call.model}, {"worst", json_of(call.worst)}});
  }
  return to_text(json);
}

void Ledger::advance_to(Timestamp now) {
  const std::int64_t day = now / day_ms;
  if (day < day_) {
    day_left_ = day_;
  } else if (day > day_) {
    const bool put_right = day == day_left_ && day > day_ + 1;
    if (!put_right) today_ = {};
    day_left_ = 0;
  }
  day_ = day;
}

std::string Ledger::shortfall(const Cost& worst) const {
  const Cost total = spent();
  for (const std::string& why :
       {excess("usd", budget_.usd, total.usd, worst.usd, budget_.usd_from_flag),
        excess("tokens", budget_.tokens, total.tokens, worst.tokens),
        excess("usd_per_day", budget_.usd_per_day, today_.usd, worst.usd),
        excess("tokens_per_day", budget_.tokens_per_day, today_.tokens, worst.tokens)}) {
    if (!why.empty()) return why;
  }
  return "";
}

bool Ledger::can_reserve(const Cost& worst) const {
  Cost all = worst;
  for (const auto& [ticket, call] : reservations_) all += call.worst;
  return shortfall(all).empty();
}

Ledger::Ticket Ledger::reserve(const std::string& model, const Cost& worst) {
  reservations_[next_ticket_] = {.model = model, .worst = worst};
  return next_ticket_++;
}

void Ledger::settle(Ticket ticket, const Cost& actual) {
  charge(reservations_.at(ticket).model, actual);
  reservations_.erase(ticket);
}

Cost Ledger::reserved_for(const std::string& model) const {
  Cost total;
  for (const auto& [ticket, call] : reservations_) {
    if (call.model == model) total += call.worst;
  }
  return total;
}

Cost Ledger::spent() const {
  Cost total;
  for (const auto& [model, cost] : spent_) total += cost;
  return total;
}

Cost Ledger::spent_on(const std::string& model) const {
  const auto found = spent_.find(model);
  return found == spent_.end() ? Cost{} : found->second;
}

OutputNeeds Ledger::output_needs(const std::string& model) const {
  const auto found = output_needs_.find(model);
  return found == output_needs_.end() ? OutputNeeds{} : found->second;
}

void Ledger::add_output_need(const std::string& model, std::int64_t tokens) {
  OutputNeeds& needs = output_needs_[model];
  needs.push_back(tokens);
  if (needs.size() > max_output_needs) needs.erase(needs.begin());
}

void Ledger::charge(const std::string& model, const Cost& cost) {
  spent_[model] += cost;
  today_ += cost;
}

}  // namespace kevo::models
