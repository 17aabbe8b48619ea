#include "daemon/config/known_models.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "daemon/config/model_table.hpp"
#include "daemon/models/keys.hpp"
#include "daemon/models/wire/request.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/numbers.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

std::optional<double> dollars_in(std::string_view text) {
  const auto value = parse_number<double>(trim(text));
  return value && std::isfinite(*value) && *value >= 0 ? value : std::nullopt;
}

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

ModelSettings known_model(const std::string& name, const KnownModels& known) {
  const std::optional<ModelSettings> model = known.find(name);
  if (!model) {
    throw Error(fmt::format(
        "model '{}' is not in kevo.toml, nor of a family that kevo knows, such as claude-*, gpt-* "
        "or VENDOR/NAME; add a [[models]] entry with its name, api and url",
        name));
  }
  if (model->coding_agent) {
    if (find_program(model->command.at(0))) return *model;
    throw Error(fmt::format("model '{}' needs the program {}; install it, and log in to it", name,
                            model->command[0]));
  }
  if (models::find_key(model->key_env).empty()) {
    throw Error(
        fmt::format("model '{}' needs a key; set {} where kevod starts", name, model->key_env));
  }
  return *model;
}

void apply_flags(const ModelFlags& flags, ModelSettings& model) {
  const bool takes_effort = flags.effort.empty() || model.coding_agent;
  if (model.url.empty() && !(takes_effort && flags.headers.empty())) {
    throw Error(fmt::format("--effort and --header do not apply to model '{}', whose api is {}",
                            model.name, name_of(model.api)));
  }
  if (flags.price) model.usd_per_mtok = parse_price(*flags.price);
  if (!flags.effort.empty()) model.effort = flags.effort;
  for (const std::string_view header : flags.headers) {
    const std::size_t colon = header.find(':');
    if (colon == std::string_view::npos) throw Error("write --header as 'Name: value'");
    model.headers.push_back(models::make_header(header.substr(0, colon), header.substr(colon + 1)));
  }
  model.roles = ModelSettings{}.roles;
}

}  // namespace

KnownModels::KnownModels(const std::filesystem::path& data) {
  const std::filesystem::path path = data / "models.toml";
  const Setting file = Setting::parse(read_file(path), path.string());
  file.allow_keys({"families", "prices"});
  for (const Setting& table : file.at("families").items()) {
    // A pattern without an API refines the earlier family that matches it.
    const bool refines = table.find("api") == nullptr;
    families_.push_back(
        config::read_model(table, refines ? find(table.at("name").text()) : std::nullopt));
  }
  for (const Setting& price : file.at("prices").members())
    prices_[price.key()] = config::read_price(price);
}

std::optional<ModelSettings> KnownModels::find(const std::string& name) const {
  const std::string_view program = split(name, ':').front();  // as in claude-code:opus
  std::optional<ModelSettings> model;
  for (const ModelSettings& family : families_) {
    if (family.coding_agent && family.name == program) {
      model = family;
      model->model = name.substr(std::min(program.size() + 1, name.size()));
      break;
    }
    if (fnmatch(family.name.c_str(), name.c_str(), 0) == 0) model = family;
  }
  if (model) model->name = name;
  if (model && prices_.contains(name)) model->usd_per_mtok = prices_.at(name);
  return model;
}

std::optional<ModelSettings> KnownModels::defaults_for(const Setting& entry) const {
  const auto named_by = [&](const char* key) {
    return entry.find(key) != nullptr ? find(entry.at(key).text()) : std::nullopt;
  };
  std::optional<ModelSettings> model = named_by("name");
  // A coding agent's `model` may be a hosted model's name, and must not make it that model.
  if (entry.find("model") != nullptr && !(model && model->coding_agent)) model = named_by("model");
  const Setting* api = entry.find("api");
  if (!model || (api != nullptr && api->choice<Api>() != model->api)) return std::nullopt;
  const Setting* url = entry.find("url");
  if (url == nullptr) return api == nullptr ? model : std::nullopt;
  // The provider's key must never go to another server.
  const std::string provider = fmt::format("https://{}/", models::host_of(model->url));
  return (url->text() + '/').starts_with(provider) ? model : std::nullopt;
}

std::vector<ModelSettings> models_for_run(std::vector<ModelSettings> configured,
                                          const ModelFlags& flags, const BudgetSettings& budget,
                                          const KnownModels& known) {
  if (!flags.name.empty()) {
    std::erase_if(configured, [&](const ModelSettings& model) { return model.name != flags.name; });
    if (configured.empty()) configured.push_back(known_model(flags.name, known));
    apply_flags(flags, configured.front());
    if (lacks_price(configured.front(), budget)) {
      throw Error(
          fmt::format("the price of model '{}' is not known, so the budget cannot hold; add "
                      "--price INPUT,OUTPUT in dollars for a million tokens",
                      flags.name));
    }
  }
  for (const ModelSettings& model : configured) {
    if (const std::string why = missing_budget(model, budget); !why.empty()) {
      throw Error(fmt::format("model '{}' cannot be called: {}", model.name, why));
    }
  }
  return configured;
}

}  // namespace kevo
