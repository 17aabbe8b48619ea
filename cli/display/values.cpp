#include "cli/display/values.hpp"

#include <fmt/format.h>

#include <chrono>

#include "cli/display/terminal.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::cli {
namespace {

/// A smaller change is as likely noise, and gets no colour.
constexpr double notable_change = 0.005;

}  // namespace

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
}

void print_json(const Json& json) {
  print(json_text(json) + '\n');
}

std::string text_of(const Json& object, const char* member) {
  const auto found = object.find(member);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

std::string ago(const Json& timestamp) {
  return age_text(static_cast<double>(wall_time() - timestamp.get<Timestamp>()) / 1000);
}

std::string time_cell(const Json& ms) {
  return ms.is_number() ? time_text(ms) : "-";
}

std::string gain_cell(const Json& gain) {
  if (!gain.is_number()) return "-";
  const double change = gain.get<double>() - 1;
  const Style style = change > 0 ? Style::good : Style::bad;
  return styled(std::abs(change) < notable_change ? Style::plain : style, figure_text(gain) + 'x');
}

std::string standing_text(const Json& kernel) {
  if (kernel["verdict"].is_null()) return styled(Style::faint, "not judged");
  if (kernel["verdict"] != "ok") return styled(Style::bad, text_of(kernel, "verdict"));
  if (kernel["champion"]) return styled(Style::good, "ok, champion");
  if (kernel["confirmed"]) return "ok, confirmed";
  return kernel["duplicate_of"].is_null() ? "ok" : styled(Style::faint, "ok, duplicate");
}

std::string knobs_text(const Json& kernel) {
  return describe(kernel["knobs"].get<KnobValues>());
}

std::string knob_changes(const Json& before, const Json& after) {
  std::vector<std::string> changes;
  for (const auto& [name, value] : after["knobs"].items()) {
    const Json earlier = before["knobs"].value(name, value);
    if (earlier != value)
      changes.push_back(fmt::format("{} {} -> {}", name, earlier.dump(), value.dump()));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

std::string origin_text(const Json& kernel) {
  std::string origin = kernel["origin"];
  const std::string model = text_of(kernel, "model");
  if (model.empty()) return origin;
  return origin == "model" ? "written by " + model : origin + ", from a source by " + model;
}

}  // namespace kevo::cli
