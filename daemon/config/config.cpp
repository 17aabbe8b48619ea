#include "daemon/config/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/config/model_table.hpp"
#include "daemon/config/optional_key.hpp"
#include "util/files.hpp"

namespace kevo {
namespace {

using namespace config;

BudgetSettings read_budget(const Setting& table) {
  table.allow_keys({"usd", "usd_per_day", "tokens", "tokens_per_day", "usd_without_kernel",
                    "usd_without_gain", "stop_at_floor"});
  BudgetSettings budget;
  read_number(table, "usd", budget.usd, 0);
  read_number(table, "usd_per_day", budget.usd_per_day, 0);
  read_integer(table, "tokens", budget.tokens, 0);
  read_integer(table, "tokens_per_day", budget.tokens_per_day, 0);
  read_number(table, "usd_without_kernel", budget.usd_without_kernel, 0);
  read_number(table, "usd_without_gain", budget.usd_without_gain, 0);
  read(table, "stop_at_floor", budget.stop_at_floor);
  return budget;
}

std::vector<ModelSettings> read_models(const Setting& list, const BudgetSettings& budget,
                                       const KnownModels& known) {
  if (!list.is_array()) list.fail("models is not a list; start each model with [[models]]");
  std::vector<ModelSettings> models;
  for (const Setting& table : list.items()) {
    ModelSettings model = read_model(table, known.defaults_for(table));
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
                    "allow_unconfined", "python", "yield"});
  JudgeSettings judge = Config().judge;
  read_integer(table, "compilers", judge.compilers, 0, 1024);
  read_seconds(table, "compile_seconds", judge.compile_seconds);
  read_seconds(table, "run_seconds", judge.run_seconds);
  read_seconds(table, "sanitizer_seconds", judge.sanitizer_seconds);
  read(table, "allow_unconfined", judge.allow_unconfined);
  read(table, "python", judge.python);
  read(table, "yield", judge.yield);
  return judge;
}

WorkerGroup read_worker_group(const Setting& table) {
  table.allow_keys({"target", "count", "devices", "launcher", "programs", "problems"});
  WorkerGroup group{.target = table.at("target").choice<Target>()};
  read_integer(table, "count", group.count, 1, 256);
  read(table, "devices", group.devices);
  read(table, "launcher", group.launcher);
  read(table, "programs", group.programs);
  read(table, "problems", group.problems);
  if (!group.devices.empty() && (group.target != Target::cuda || !group.launcher.empty())) {
    table.at("devices").fail(
        "devices names this machine's GPUs; with a launcher or the CPU, give count instead");
  }
  if (std::ranges::count(group.devices, "") > 0) {
    table.at("devices").fail(R"(devices has an empty name; write it like ["0", "GPU-8f3a"])");
  }
  return group;
}

/// Two workers on one GPU would spoil each other's times.
bool share_a_gpu(const WorkerGroup& one, const WorkerGroup& other) {
  const auto is_local = [](const WorkerGroup& group) {
    return group.target == Target::cuda && group.launcher.empty();
  };
  return is_local(one) && is_local(other) &&
         (one.devices.empty() || other.devices.empty() ||
          std::ranges::find_first_of(one.devices, other.devices) != one.devices.end());
}

std::vector<WorkerGroup> read_workers(const Setting& list) {
  if (!list.is_array()) list.fail("workers is not a list; start each group with [[workers]]");
  std::vector<WorkerGroup> groups;
  for (const Setting& table : list.items()) {
    WorkerGroup group = read_worker_group(table);
    if (std::ranges::any_of(groups, [&](const auto& other) { return share_a_gpu(group, other); })) {
      table.fail("two groups of workers would share a GPU; give each its own devices");
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

ServiceSettings read_service(const Setting& table) {
  table.allow_keys({"hours", "keep_awake", "hook", "hook_seconds"});
  ServiceSettings service;
  if (const Setting* hours = table.find("hours")) {
    service.hours = WorkingHours::parse(hours->text());
    if (!service.hours)
      hours->fail(R"(hours is not two times of day; write it like "22:00-07:00")");
  }
  read(table, "keep_awake", service.keep_awake);
  read(table, "hook", service.hook);
  read_seconds(table, "hook_seconds", service.hook_seconds);
  return service;
}

}  // namespace

Config parse_config(std::string_view text, std::string_view path, const KnownModels& known) {
  const Setting file = Setting::parse(text, path);
  file.allow_keys({"budget", "models", "search", "judge", "workers", "service"});
  Config config;
  if (const Setting* table = file.find("budget")) config.budget = read_budget(*table);
  if (const Setting* list = file.find("models"))
    config.models = read_models(*list, config.budget, known);
  if (const Setting* table = file.find("search")) config.search = read_search(*table);
  if (const Setting* table = file.find("judge")) config.judge = read_judge(*table);
  if (const Setting* list = file.find("workers")) config.judge.workers = read_workers(*list);
  if (const Setting* table = file.find("service")) config.service = read_service(*table);
  return config;
}

Config load_config(const std::filesystem::path& path, const KnownModels& known) {
  constexpr std::size_t max_bytes = 1U << 20U;
  return parse_config(std::filesystem::exists(path) ? read_file(path, max_bytes) : "",
                      path.string(), known);
}

}  // namespace kevo
