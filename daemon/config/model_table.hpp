#pragma once

#include "daemon/models/model_settings.hpp"
#include "evo/settings/setting.hpp"

namespace kevo::config {

/// One `[[models]]` entry.
ModelSettings read_model(const Setting& table);

/// `{ input = 1.25, output = 10 }`
Price read_price(const Setting& table);

}  // namespace kevo::config
