#include "daemon/config/model_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/config/optional_key.hpp"
#include "daemon/models/wire/request.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::config {
namespace {

using Keys = std::vector<std::string>;

constexpr std::int64_t max_tokens = 100'000'000;

Keys keys_of(Api api, bool is_coding_agent = false) {
  Keys keys{"name",           "api",          "roles", "concurrency", "max_output_tokens",
            "context_tokens", "usd_per_mtok", "turns"};
  if (api == Api::exchange) return keys;
  keys.insert(keys.end(), {"key_env", "deadline_seconds"});
  if (api == Api::command) {
    keys.insert(keys.end(), {"command", "coding_agent"});
    if (is_coding_agent) keys.insert(keys.end(), {"model", "effort"});
    return keys;
  }
  keys.insert(keys.end(), {"url", "model", "effort", "temperature", "cap_raises", "extra_json",
                           "headers", "mark_cache"});
  if (api == Api::openai) keys.emplace_back("cap_field");
  return keys;
}

Api read_api(const Setting& table, const std::optional<ModelSettings>& known) {
  Keys of_any_api = keys_of(Api::openai);
  of_any_api.insert(of_any_api.end(), {"command", "coding_agent"});
  table.allow_keys(of_any_api);

  const Api api = known ? known->api : table.at("api").choice<Api>();
  const Keys keys =
      keys_of(api, (known && known->coding_agent) || table.find("coding_agent") != nullptr);
  for (const Setting& member : table.members()) {
    if (std::ranges::find(keys, member.key()) == keys.end()) {
      member.fail(
          fmt::format("{} does not apply to api = \"{}\"; remove it", member.key(), name_of(api)));
    }
  }
  return api;
}

std::vector<PromptKind> read_roles(const Setting& list) {
  std::vector<PromptKind> roles;
  for (const Setting& role : list.items()) roles.push_back(role.choice<PromptKind>());
  if (roles.empty()) list.fail("roles is empty; list some of ideas, code and repair");
  return roles;
}

// These two never quote the value, in case it holds a key.

std::string read_key_env(const Setting& setting) {
  const std::string& name = setting.text();
  if (!is_identifier(name)) {
    setting.fail(
        "key_env is not the name of a variable, such as \"OPENAI_API_KEY\"; "
        "keep the key itself out of this file");
  }
  return name;
}

std::string read_url(const Setting& setting) {
  const std::string& url = setting.text();
  if (!(url.starts_with("http://") || url.starts_with("https://")) ||
      models::host_of(url).empty()) {
    setting.fail("url is not an HTTP address; write it like \"http://127.0.0.1:8080/v1\"");
  }
  if (url.find_first_of("@?# ") != std::string::npos) {
    setting.fail("url has a user, a query or a space; give only the base, and any key in key_env");
  }
  return url;
}

std::vector<std::string> read_command(const Setting& setting) {
  if (!setting.is_array() || setting.items().empty() || setting.texts().front().empty()) {
    setting.fail(R"(command names no program; list it and its arguments: ["agent", "--print"])");
  }
  return setting.texts();
}

std::string read_extra_json(const Setting& setting) {
  const std::string& text = setting.text();
  try {
    models::check_extra_json(text);
  } catch (const Error& error) {
    setting.fail(error.what());
  }
  return text;
}

std::vector<std::string> read_headers(const Setting& table) {
  std::vector<std::string> headers;
  for (const Setting& header : table.members()) {
    const std::string& value = header.text();
    try {
      headers.push_back(models::make_header(header.key(), value));
    } catch (const Error& error) {
      header.fail(error.what());
    }
  }
  return headers;
}

void read_endpoint(const Setting& table, ModelSettings& model) {
  if (model.url.empty() || table.find("url") != nullptr) model.url = read_url(table.at("url"));
  // The catalogue's reasoning would make the provider refuse such requests, or cut them off.
  if (table.find("temperature") != nullptr || model.max_output_tokens < min_reasoning_tokens) {
    model.effort.clear();
    model.extra_json.clear();
  }
  read(table, "model", model.model);
  read(table, "effort", model.effort);
  read_number(table, "temperature", model.temperature, 0, 2);
  read_integer(table, "cap_raises", model.cap_raises, 0, 4);
  if (const Setting* field = table.find("cap_field")) model.cap_field = field->choice<CapField>();
  if (const Setting* extra = table.find("extra_json")) model.extra_json = read_extra_json(*extra);
  if (const Setting* headers = table.find("headers")) model.headers = read_headers(*headers);
  if (const Setting* mark = table.find("mark_cache")) model.mark_cache = mark->boolean();
}

void read_program(const Setting& table, ModelSettings& model) {
  if (model.command.empty() || table.find("command") != nullptr) {
    model.command = read_command(table.at("command"));
  }
  if (const Setting* agent = table.find("coding_agent")) {
    model.coding_agent = agent->choice<CodingAgent>();
  }
  read(table, "model", model.model);
  read(table, "effort", model.effort);
}

void read_limits(const Setting& table, ModelSettings& model) {
  read_integer(table, "concurrency", model.concurrency, 1, 256);
  read_integer(table, "turns", model.turns, 1, max_turns);
  read_seconds(table, "deadline_seconds", model.deadline_seconds);
  read_integer(table, "context_tokens", model.context_tokens, 1024, max_tokens);
  model.max_output_tokens = std::min(model.max_output_tokens, model.context_tokens / 2);
  read_integer(table, "max_output_tokens", model.max_output_tokens, 16, max_tokens);
  if (model.max_output_tokens >= model.context_tokens) {
    table.at("max_output_tokens")
        .fail(fmt::format("max_output_tokens leaves no room for a prompt in {} context_tokens; "
                          "lower the one or raise the other",
                          model.context_tokens));
  }
}

}  // namespace

Price read_price(const Setting& table) {
  table.allow_keys({"input", "output", "cached_input"});
  Price price{.input = table.at("input").number(0), .output = table.at("output").number(0)};
  read_number(table, "cached_input", price.cached_input, 0, price.input);
  return price;
}

ModelSettings read_model(const Setting& table, const std::optional<ModelSettings>& known) {
  ModelSettings model = known.value_or(ModelSettings{});
  model.api = read_api(table, known);
  model.name = table.at("name").text();
  if (trim(model.name).empty()) table.at("name").fail("name is empty; give the model's name");
  if (const Setting* roles = table.find("roles")) model.roles = read_roles(*roles);
  if (const Setting* name = table.find("key_env")) model.key_env = read_key_env(*name);
  if (const Setting* price = table.find("usd_per_mtok")) model.usd_per_mtok = read_price(*price);
  read_limits(table, model);
  if (model.api == Api::command) {
    read_program(table, model);
  } else if (model.api != Api::exchange) {
    read_endpoint(table, model);
  }
  return model;
}

}  // namespace kevo::config
