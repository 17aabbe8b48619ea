#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/models/dialogue.hpp"
#include "daemon/models/model_settings.hpp"

namespace kevo::models {

struct Request {
  std::string url;
  std::vector<std::string> headers;
  std::string body;
};

/// A streaming request for at most `cap` tokens of output. An empty `key` is not sent.
Request make_request(const ModelSettings& model, std::string_view key, const Prompt& prompt,
                     std::int64_t cap, const Dialogue& dialogue = {});

/// For the server's list of models, which costs nothing.
Request listing_request(const ModelSettings& model, std::string_view key);

/// Throws Error unless it is empty or an object that leaves the prompt and the cap alone.
void check_extra_json(std::string_view text);

/// "Name: value". Throws Error, without quoting the value, if that is not a header that may be set.
std::string make_header(std::string_view name, std::string_view value);

bool is_loopback(std::string_view url);

/// "example.org" for "https://example.org:443/v1".
std::string_view host_of(std::string_view url);

}  // namespace kevo::models
