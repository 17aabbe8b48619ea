#include "daemon/protocol/codec.hpp"

#include "util/text.hpp"

namespace kevo {

KEVO_JSON_FIELDS(PassedTests, confirmations, audits, races, export_checks, last)

void to_json(Json& json, const Withdrawal& value) {
  json = {{"id", value.kernel},           {"when", value.when},
          {"purpose", value.purpose},     {"verdict", value.cause.verdict},
          {"reason", value.cause.reason}, {"folders", value.folders}};
}

void from_json(const Json& json, Withdrawal& value) {
  value = {json.at("id"), json.at("when"), json.at("purpose"),
           rejection(json.at("verdict"), json.at("reason")), json.at("folders")};
}

}  // namespace kevo

namespace kevo::api {

std::string take_name(std::string_view& names) {
  std::size_t end = 0;
  for (int depth = 0; end < names.size() && (depth > 0 || names[end] != ','); ++end) {
    depth += names[end] == '(' ? 1 : names[end] == ')' ? -1 : 0;
  }
  std::string name(trim(names.substr(0, end)));
  names.remove_prefix(std::min(end + 1, names.size()));
  return name;
}

void to_json(Json& json, const ProblemRef& value) {
  json = value.files ? Json{{"folder", value.name}, {"files", *value.files}} : Json(value.name);
}

void from_json(const Json& json, ProblemRef& value) {
  value = json.is_object() ? ProblemRef{json.at("folder"), json.at("files").get<Files>()}
                           : ProblemRef{json};
}

void to_json(Json& json, const DatasetPick& value) {
  json = value.context + '/' + value.kernel + '/' + value.better;
}

void from_json(const Json& json, DatasetPick& value) {
  const auto text = json.get<std::string>();
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() != 3) throw Error("a pick must be as `dataset_picks` gave it");
  value = {Id(parts[0]), Id(parts[1]), Id(parts[2])};
}

}  // namespace kevo::api
