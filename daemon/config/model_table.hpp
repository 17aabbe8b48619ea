#pragma once

#include "daemon/models/model_settings.hpp"
#include "evo/settings/setting.hpp"

namespace kevo::config {

/// One `[[models]]` entry. `known` gives its API, and the keys that it leaves out.
ModelSettings read_model(const Setting& table, const std::optional<ModelSettings>& known = {});

/// `{ input = 1.25, output = 10 }`
Price read_price(const Setting& table);

}  // namespace kevo::config
