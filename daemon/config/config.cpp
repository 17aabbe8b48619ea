#include "daemon/config/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/config/model_table.hpp"
#include "daemon/config/optional_key.hpp"

namespace kevo {
namespace {

using namespace config;

BudgetSettings read_budget(const Setting& table) {
  table.allow_keys({"usd", "usd_per_day", "tokens", "tokens_per_day"});
  BudgetSettings budget;
  read_number(table, "usd", budget.usd, 0);
  read_number(table, "usd_per_day", budget.usd_per_day, 0);
  read_integer(table, "tokens", budget.tokens, 0);
  read_integer(table, "tokens_per_day", budget.tokens_per_day, 0);
  return budget;
}

std::vector<ModelSettings> read_models(const Setting& list, const BudgetSettings& budget) {
  if (!list.is_array()) list.fail("models is not a list; start each model with [[models]]");
  std::vector<ModelSettings> models;
  for (const Setting& table : list.items()) {
    ModelSettings model = read_model(table);
    if (std::ranges::find(models, model.name, &ModelSettings::name) != models.end()) {
      table.at("name").fail(fmt::format(
          "two models are named '{}'; rename one, and give the provider's name as model",
          model.name));
    }
    if (lacks_price(model, budget)) {
      table.fail(fmt::format(
          "model '{}' has no price, so the budget cannot hold; add usd_per_mtok = {{ input = ..., "
          "output = ... }}, with zeros if it is free",
          model.name));
    }
    models.push_back(std::move(model));
  }
  return models;
}

SearchSettings read_search(const Setting& table) {
  table.allow_keys({"islands", "ideas", "branches", "repairs", "seeds", "random_seed"});
  SearchSettings search;
  read_integer(table, "islands", search.islands, 1, 64);
  read_integer(table, "ideas", search.ideas, 1, 32);
  read_integer(table, "branches", search.branches, 1, 32);
  read_integer(table, "repairs", search.repairs, 0, 16);
  read(table, "seeds", search.seeds);
  read_integer(table, "random_seed", search.random_seed, 0);
  return search;
}

JudgeSettings read_judge(const Setting& table) {
  table.allow_keys({"compilers", "compile_seconds", "run_seconds", "sanitizer_seconds",
                    "allow_unconfined", "python"});
  JudgeSettings judge;
  read_integer(table, "compilers", judge.compilers, 0, 1024);
  read_seconds(table, "compile_seconds", judge.compile_seconds);
  read_seconds(table, "run_seconds", judge.run_seconds);
  read_seconds(table, "sanitizer_seconds", judge.sanitizer_seconds);
  read(table, "allow_unconfined", judge.allow_unconfined);
  read(table, "python", judge.python);
  return judge;
}

}  // namespace

Config parse_config(std::string_view text, std::string_view path) {
  const Setting file = Setting::parse(text, path);
  file.allow_keys({"budget", "models", "search", "judge"});
  Config config;
  if (const Setting* table = file.find("budget")) config.budget = read_budget(*table);
  if (const Setting* list = file.find("models")) config.models = read_models(*list, config.budget);
  if (const Setting* table = file.find("search")) config.search = read_search(*table);
  if (const Setting* table = file.find("judge")) config.judge = read_judge(*table);
  return config;
}

}  // namespace kevo
