#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/models/model_settings.hpp"

namespace kevo::models {

/// The variable `name`, or else the file of that name in $CREDENTIALS_DIRECTORY; empty if there is
/// neither. Throws Error, without quoting it, if it cannot be a key.
std::string find_key(const std::string& name);

/// The models' keys and this process's environment, as they were at construction.
class Keys {
 public:
  explicit Keys(const std::vector<ModelSettings>& models);

  /// Empty if it has none.
  const std::string& key_of(const ModelSettings& model) const { return keys_.at(model.key_env); }
  /// Without the keys.
  const std::vector<std::string>& environment() const { return environment_; }
  /// For a command: it holds no key but the model's own.
  std::vector<std::string> environment_for(const ModelSettings& model) const;
  std::string redacted(std::string text) const;

 private:
  std::map<std::string, std::string> keys_;  ///< By variable.
  std::vector<std::string> environment_;
};

}  // namespace kevo::models
