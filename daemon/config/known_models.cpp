#include "daemon/config/known_models.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <charconv>
#include <cmath>

#include "daemon/config/model_table.hpp"
#include "daemon/models/keys.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

std::optional<double> dollars_in(std::string_view text) {
  text = trim(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) && value >= 0 ? std::optional(value) : std::nullopt;
}

ModelSettings family_of(const std::string& name, const Setting& families) {
  std::vector<std::string> patterns;
  for (const Setting& table : families.items()) {
    ModelSettings family = config::read_model(table);
    if (fnmatch(family.name.c_str(), name.c_str(), 0) == 0) return family;
    patterns.push_back(family.name);
  }
  throw Error(fmt::format(
      "model '{}' is not in kevo.toml and matches none of {}; add a [[models]] entry with its "
      "name, api and url",
      name, fmt::join(patterns, ", ")));
}

}  // namespace

Price parse_price(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  const std::optional<double> input = dollars_in(parts.front());
  const std::optional<double> output = dollars_in(parts.back());
  if (parts.size() != 2 || !input || !output) {
    throw Error(fmt::format(
        "'{}' is not a price; give dollars for a million tokens in and out, such as 1.25,10",
        text));
  }
  return {.input = *input, .output = *output};
}

ModelSettings model_by_name(const std::string& name, const std::optional<Price>& price,
                            const BudgetSettings& budget, const std::filesystem::path& catalogue) {
  const Setting file = Setting::parse(read_file(catalogue), catalogue.string());
  file.allow_keys({"families", "prices"});
  ModelSettings model = family_of(name, file.at("families"));
  model.name = name;
  if (const Setting* listed = file.at("prices").find(name)) {
    model.usd_per_mtok = config::read_price(*listed);
  }
  if (price) model.usd_per_mtok = price;

  if (models::find_key(model.key_env).empty()) {
    throw Error(
        fmt::format("model '{}' needs a key; set {} where kevod starts", name, model.key_env));
  }
  if (lacks_price(model, budget)) {
    throw Error(fmt::format(
        "the price of model '{}' is not known, so the budget cannot hold; add --price INPUT,OUTPUT "
        "in dollars for a million tokens",
        name));
  }
  return model;
}

}  // namespace kevo
