#include "daemon/models/wire/request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/models/wire/history.hpp"
#include "evo/replies/answer.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

Json message(std::string_view role, const Json& content) {
  return {{"role", role}, {"content", content}};
}

bool marks_cache(const ModelSettings& model, const Prompt& prompt) {
  return !prompt.stable.empty() && model.mark_cache.value_or(model.api == Api::anthropic);
}

/// As Anthropic takes it, and OpenRouter for Anthropic's models.
Json system_content(const ModelSettings& model, const Prompt& prompt) {
  if (!marks_cache(model, prompt)) return prompt.stable;
  const Json block{
      {"type", "text"}, {"text", prompt.stable}, {"cache_control", {{"type", "ephemeral"}}}};
  return Json::array({block});
}

CapField cap_field_of(const ModelSettings& model) {
  const std::string_view host = host_of(model.url);
  const bool openai = host.ends_with(".openai.com") || host.ends_with(".openai.azure.com");
  return model.cap_field.value_or(openai ? CapField::max_completion_tokens : CapField::max_tokens);
}

Json chat_completion_body(const ModelSettings& model, const Prompt& prompt, std::int64_t cap) {
  Json body{{"stream_options", {{"include_usage", true}}}};
  if (!prompt.stable.empty())
    body["messages"].push_back(message("system", system_content(model, prompt)));
  body["messages"].push_back(message("user", prompt.request));
  body[std::string(name_of(cap_field_of(model)))] = cap;
  if (!model.effort.empty()) body["reasoning_effort"] = model.effort;
  return body;
}

Json openai_response_body(const ModelSettings& model, const Prompt& prompt, std::int64_t cap) {
  Json body{{"input", prompt.request}, {"max_output_tokens", cap}, {"store", false}};
  if (marks_cache(model, prompt)) {
    // In the default mode the whole prompt is written to the cache, at a premium, and never read.
    const Json explicit_mode{{"mode", "explicit"}};
    const Json block{{"type", "input_text"},
                     {"text", prompt.stable},
                     {"prompt_cache_breakpoint", explicit_mode}};
    body["input"] =
        Json::array({message("developer", Json::array({block})), message("user", prompt.request)});
    body["prompt_cache_options"] = explicit_mode;
  } else if (!prompt.stable.empty()) {
    body["instructions"] = prompt.stable;
  }
  if (!model.effort.empty()) body["reasoning"]["effort"] = model.effort;
  return body;
}

Json anthropic_body(const ModelSettings& model, const Prompt& prompt, std::int64_t cap) {
  Json body{{"max_tokens", cap}};
  if (!prompt.stable.empty()) body["system"] = system_content(model, prompt);
  body["messages"].push_back(message("user", prompt.request));
  if (!model.effort.empty()) body["output_config"]["effort"] = model.effort;
  return body;
}

std::string body_of(const ModelSettings& model, const Prompt& prompt, std::int64_t cap,
                    const Dialogue& dialogue) {
  Json body = model.api == Api::anthropic          ? anthropic_body(model, prompt, cap)
              : model.api == Api::openai_responses ? openai_response_body(model, prompt, cap)
                                                   : chat_completion_body(model, prompt, cap);
  if (!dialogue.tools.empty())
    add_history(body, model.api, prompt, dialogue, marks_cache(model, prompt));
  body["model"] = model.model.empty() ? model.name : model.model;
  body["stream"] = true;
  if (model.temperature) body["temperature"] = *model.temperature;
  if (!model.extra_json.empty()) body.merge_patch(Json::parse(model.extra_json));
  return to_text(body);
}

std::string url_of(const ModelSettings& model) {
  std::string base = model.url.substr(0, model.url.find_last_not_of('/') + 1);
  const std::string path = model.api == Api::anthropic          ? "/messages"
                           : model.api == Api::openai_responses ? "/responses"
                                                                : "/chat/completions";
  if (base.ends_with(path)) return base;
  // Anthropic's own clients take a base without the version, so users write it both ways.
  return base + (model.api == Api::anthropic && !base.ends_with("/v1") ? "/v1" : "") + path;
}

std::string header_name(std::string_view header) {
  return replies::lowercase(header.substr(0, header.find(':')));
}

std::vector<std::string> headers_of(const ModelSettings& model, std::string_view key) {
  const Api api = model.api;
  // The empty Expect stops libcurl from waiting for leave to send a large body.
  std::vector<std::string> headers{"Content-Type: application/json", "Expect:"};
  if (api == Api::anthropic) headers.emplace_back("anthropic-version: 2023-06-01");
  if (!key.empty()) {
    headers.push_back((api == Api::anthropic ? "x-api-key: " : "Authorization: Bearer ") +
                      std::string(key));
  }
  for (const std::string& extra : model.headers) {
    std::erase_if(headers, [&](const std::string& header) {
      return header_name(header) == header_name(extra);
    });
    headers.push_back(extra);
  }
  return headers;
}

}  // namespace

Request make_request(const ModelSettings& model, std::string_view key, const Prompt& prompt,
                     std::int64_t cap, const Dialogue& dialogue) {
  return {.url = url_of(model),
          .headers = headers_of(model, key),
          .body = body_of(model, prompt, cap, dialogue)};
}

Request listing_request(const ModelSettings& model, std::string_view key) {
  std::string base = url_of(model);
  base.erase(base.rfind(model.api == Api::openai ? "/chat/" : "/"));
  // Anthropic's list comes in pages of 20 unless asked.
  return {.url = base + (model.api == Api::anthropic ? "/models?limit=1000" : "/models"),
          .headers = headers_of(model, key)};
}

void check_extra_json(std::string_view text) {
  if (text.empty()) return;
  const Json extra = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!extra.is_object()) {
    throw Error(R"(extra_json is not a JSON object; write it like '{"top_p": 0.9}')");
  }
  for (const char* member : {"model", "messages", "system", "input", "instructions", "n",
                             "max_tokens", "max_completion_tokens", "max_output_tokens"}) {
    if (extra.contains(member)) {
      throw Error(
          fmt::format("extra_json sets '{}', on which the budget rests; remove it", member));
    }
  }
}

std::string make_header(std::string_view name, std::string_view value) {
  name = trim(name);
  value = trim(value);
  const auto in_name = [](char c) { return c == '-' || is_identifier_character(c); };
  const auto in_value = [](char c) { return c >= ' ' && c <= '~'; };
  if (name.empty() || value.empty() || !std::ranges::all_of(name, in_name) ||
      !std::ranges::all_of(value, in_value)) {
    throw Error(
        "a header needs a name and a one-line ASCII value, such as anthropic-workspace-id and "
        "wrkspc_01");
  }
  if (const std::string lower = header_name(name);
      lower == "authorization" || lower == "x-api-key") {
    throw Error(fmt::format("the header {} holds a key; give that through key_env", name));
  }
  return fmt::format("{}: {}", name, value);
}

bool is_loopback(std::string_view url) {
  const std::string_view host = host_of(url);
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

std::string_view host_of(std::string_view url) {
  if (const std::size_t scheme = url.find("://"); scheme != std::string_view::npos) {
    url.remove_prefix(scheme + 3);
  }
  return url.substr(0, url.starts_with('[') ? url.find(']') + 1 : url.find_first_of(":/"));
}

}  // namespace kevo::models
