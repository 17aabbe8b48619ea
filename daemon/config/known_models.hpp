// The hosted models that kevo can call from their names alone.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/models/model_settings.hpp"

namespace kevo {

class Setting;

class KnownModels {
 public:
  KnownModels() = default;
  /// Reads models.toml in kevo's folder of data. Throws Error.
  explicit KnownModels(const std::filesystem::path& data);

  /// The settings of the name's family, with the price that is listed for exactly this name.
  std::optional<ModelSettings> find(const std::string& name) const;
  /// For a `[[models]]` entry that names a known model and no other server or API than its own.
  std::optional<ModelSettings> defaults_for(const Setting& entry) const;

 private:
  std::vector<ModelSettings> families_;  ///< Each name is a pattern.
  std::map<std::string, Price> prices_;
};

/// The model flags of `kevo run`, as typed.
struct ModelFlags {
  std::string name;                  ///< If it is empty, so are the rest.
  std::optional<std::string> price;  ///< "INPUT,OUTPUT", in dollars for a million tokens.
  std::string effort;
  std::vector<std::string> headers;  ///< Each as "Name: value".
};

/// The models that a run uses: the one that `flags` names, or else all that are configured. Throws
/// Error, saying what to add, if one is unknown or lacks its key, its price or a budget.
std::vector<ModelSettings> models_for_run(std::vector<ModelSettings> configured,
                                          const ModelFlags& flags, const BudgetSettings& budget,
                                          const KnownModels& known);

}  // namespace kevo
