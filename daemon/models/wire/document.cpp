#include "daemon/models/wire/document.hpp"

#include <algorithm>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::models {
namespace {

Json parsed(std::string_view text) {
  return Json::parse(text, nullptr, /*allow_exceptions=*/false);
}

bool starts_with_surrogate(std::string_view text) {
  return text.size() >= 6 && (text.starts_with("\\ud") || text.starts_with("\\uD")) &&
         std::string_view("89abcdefABCDEF").find(text[3]) != std::string_view::npos;
}

/// Servers cut text between tokens, which can be inside a character.
std::string mended(std::string_view text) {
  // Written as a JSON string and read back, any bytes become valid UTF-8.
  std::string valid = parsed(to_text(Json(text))).get<std::string>();
  for (std::size_t at = valid.find('\\'); at != std::string::npos; at = valid.find('\\', at + 2)) {
    if (starts_with_surrogate(std::string_view(valid).substr(at))) valid.replace(at, 6, "\\ufffd");
  }
  return valid;
}

Json copy_down_to(int depth, const Json& value) {
  if (!value.is_structured()) return value;
  if (depth == 0) return nullptr;
  Json copy(value.type());
  for (auto item = value.begin(); item != value.end(); ++item) {
    (value.is_object() ? copy[item.key()] : copy.emplace_back()) = copy_down_to(depth - 1, *item);
  }
  return copy;
}

}  // namespace

Node Node::parse(std::string_view text) {
  Json json = parsed(text);
  if (json.is_discarded()) json = parsed(mended(text));
  Node root;
  if (!json.is_discarded()) root.value_ = std::make_shared<const Json>(std::move(json));
  return root;
}

bool Node::exists() const {
  return value_ && !value_->is_null();
}

bool Node::is_object() const {
  return value_ && value_->is_object();
}

Node Node::operator[](std::string_view key) const {
  if (!is_object()) return {};
  const auto found = value_->find(key);
  return found == value_->end() ? Node() : child(*found);
}

std::vector<Node> Node::items() const {
  std::vector<Node> nodes;
  if (!value_ || !value_->is_array()) return nodes;
  for (const Json& item : *value_) nodes.push_back(child(item));
  return nodes;
}

Node Node::first() const {
  return value_ && value_->is_array() && !value_->empty() ? child(value_->front()) : Node();
}

std::string_view Node::text() const {
  if (!value_ || !value_->is_string()) return {};
  return value_->get_ref<const std::string&>();
}

double Node::number() const {
  constexpr double bound = 1e12;
  return value_ && value_->is_number() ? std::clamp(value_->get<double>(), 0.0, bound) : 0;
}

Json Node::copy() const {
  constexpr int max_depth = 32;
  return value_ ? copy_down_to(max_depth, *value_) : Json();
}

Node Node::child(const Json& value) const {
  Node node;
  node.value_ = {value_, &value};
  return node;
}

}  // namespace kevo::models
