#include "daemon/judging/devices/device_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/numbers.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

using Cards = std::vector<nvml::Card>;
using Words = std::vector<std::string>;

/// What srun, ssh and kubectl need to find their way.
Words launcher_environment() {
  constexpr std::array kept{
      "SLURM_", "SRUN_",    "SSH_AUTH_SOCK=", "KRB5CCNAME=",     "KUBECONFIG=",
      "USER=",  "LOGNAME=", "KUBERNETES_",    "XDG_RUNTIME_DIR="};
  Words entries = current_environment();
  std::erase_if(entries, [&](const std::string& entry) {
    return std::ranges::none_of(kept, [&](const char* start) { return entry.starts_with(start); });
  });
  return entries;
}

/// Each as CUDA_VISIBLE_DEVICES names it. As in CUDA, the list ends at an empty or negative entry.
Words visible_gpus(const Cards& cards) {
  Words names;
  if (const char* variable = std::getenv("CUDA_VISIBLE_DEVICES")) {
    for (const std::string_view piece : split(variable, ',')) {
      const std::string name(trim(piece));
      if (name.empty() || name.starts_with('-')) break;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  } else {
    for (const nvml::Card& card : cards) names.push_back(card.uuid);
  }
  return names;
}

/// CUDA numbers mixed models by speed unless told otherwise, and NVML by their place on the bus.
bool numbered_alike(const Cards& cards) {
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  return (order != nullptr && std::string_view(order) == "PCI_BUS_ID") ||
         std::ranges::all_of(cards, [&](const auto& card) { return card.name == cards[0].name; });
}

std::optional<nvml::Card> card_named(const std::string& name, const Cards& cards) {
  for (const nvml::Card& card : cards) {
    if (card.uuid.starts_with(name)) return card;
  }
  const auto index = parse_number<std::size_t>(name);
  if (index && *index < cards.size() && numbered_alike(cards)) return cards[*index];
  return std::nullopt;
}

std::vector<DeviceSpec> local_gpus(const WorkerGroup& group, const DeviceSpec& pattern) {
  const Cards cards = nvml::cards();
  Words names = group.devices.empty() ? visible_gpus(cards) : group.devices;
  if (group.count > 0 && std::ssize(names) > group.count) names.resize(group.count);
  if (names.empty()) return {pattern};
  std::vector<DeviceSpec> specs;
  for (const std::string& name : names) {
    DeviceSpec& spec = specs.emplace_back(pattern);
    spec.environment = {"CUDA_VISIBLE_DEVICES=" + name};
    spec.card = card_named(name, cards);
    spec.family = spec.card ? spec.card->name : name;
  }
  return specs;
}

std::vector<DeviceSpec> devices_of(const WorkerGroup& group, std::filesystem::path programs) {
  if (!group.programs.empty()) programs = group.programs;
  DeviceSpec pattern{.target = group.target,
                     .command = group.launcher,
                     .launched = !group.launcher.empty(),
                     .problems = group.problems};
  pattern.command.push_back(programs / fmt::format("kevo-worker-{}", name_of(group.target)));
  pattern.family = fmt::format("{}", fmt::join(pattern.command, " "));
  if (pattern.launched) {
    pattern.environment = launcher_environment();
  } else if (group.target == Target::cuda) {
    return local_gpus(group, pattern);
  }
  std::vector<DeviceSpec> copies(std::max(group.count, 1), pattern);
  return copies;
}

}  // namespace

std::vector<DeviceSpec> list_devices(Target target, const JudgeSettings& settings,
                                     const std::filesystem::path& programs) {
  std::vector<WorkerGroup> groups = settings.workers;
  std::erase_if(groups, [&](const WorkerGroup& group) { return group.target != target; });
  if (groups.empty()) groups.push_back({.target = target});

  std::vector<DeviceSpec> specs;
  for (const WorkerGroup& group : groups) {
    for (DeviceSpec& spec : devices_of(group, programs)) {
      spec.name = fmt::format("{}{}", name_of(target), specs.size());
      if (!settings.yield) spec.card.reset();
      specs.push_back(std::move(spec));
    }
  }
  return specs;
}

}  // namespace kevo
