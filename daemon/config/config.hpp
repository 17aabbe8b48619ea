#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "daemon/config/known_models.hpp"
#include "daemon/config/service_settings.hpp"
#include "daemon/judging/judge_settings.hpp"
#include "daemon/models/model_settings.hpp"
#include "evo/search/search_settings.hpp"

namespace kevo {

/// kevo.toml. An empty file is a valid one.
struct Config {
  BudgetSettings budget;
  std::vector<ModelSettings> models;
  SearchSettings search;
  JudgeSettings judge{.yield = true};
  ServiceSettings service;
};

/// Throws Error with the file, the line and the fix; `path` is only for those messages.
Config parse_config(std::string_view text, std::string_view path, const KnownModels& known = {});

/// A missing file is an empty one.
Config load_config(const std::filesystem::path& path, const KnownModels& known);

}  // namespace kevo
