// What `kevo run --model NAME` needs when kevo.toml does not have the model.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "daemon/models/model_settings.hpp"

namespace kevo {

/// The value of `--price`: "INPUT,OUTPUT", in dollars for a million tokens. Throws Error.
Price parse_price(std::string_view text);

/// The endpoint and key of the name's family in `catalogue` (etc/models.toml), with `price`, or
/// else the one listed there for exactly this name. Throws Error, saying what to add, if the family
/// is unknown, its key is not set in this process, or `budget` needs a price and none is known.
ModelSettings model_by_name(const std::string& name, const std::optional<Price>& price,
                            const BudgetSettings& budget, const std::filesystem::path& catalogue);

}  // namespace kevo
