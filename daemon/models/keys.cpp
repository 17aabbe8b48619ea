#include "daemon/models/keys.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

/// Local servers get dummy keys such as "x" or "none", and hiding those would mangle the code.
constexpr std::size_t min_secret = 8;

std::string variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::string credential(const std::string& name) {
  const std::filesystem::path folder = variable("CREDENTIALS_DIRECTORY");
  std::error_code ignored;
  return !folder.empty() && exists(folder / name, ignored) ? read_file(folder / name) : "";
}

bool is_for_the_service(std::string_view name) {
  return name == "CREDENTIALS_DIRECTORY" || name == "NOTIFY_SOCKET" || name == "JOURNAL_STREAM" ||
         name.starts_with("LISTEN_") || name.starts_with("WATCHDOG_");
}

}  // namespace

std::string find_key(const std::string& name) {
  if (name.empty()) return "";
  std::string key(trim(variable(name)));
  if (key.empty()) key = trim(credential(name));
  if (std::ranges::any_of(key, [](unsigned char c) { return c < ' ' || c > '~'; })) {
    throw Error(fmt::format(
        "{} holds a line break or another odd character; set it to the key alone", name));
  }
  return key;
}

Keys::Keys(const std::vector<ModelSettings>& models) {
  for (const ModelSettings& model : models) keys_[model.key_env] = find_key(model.key_env);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(split(*entry, '=').front());
    if (!keys_.contains(name) && !is_for_the_service(name)) environment_.emplace_back(*entry);
  }
}

std::vector<std::string> Keys::environment_for(const ModelSettings& model) const {
  std::vector<std::string> environment = environment_;
  if (!key_of(model).empty()) environment.push_back(model.key_env + "=" + key_of(model));
  return environment;
}

std::string Keys::redacted(std::string text) const {
  for (const auto& [name, key] : keys_) {
    if (key.size() >= min_secret) text = replace_all(std::move(text), key, "[key]");
  }
  return text;
}

}  // namespace kevo::models
