// Which workers a target has, from the settings, CUDA_VISIBLE_DEVICES and the driver.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "daemon/judging/judge_settings.hpp"
#include "util/nvml.hpp"

namespace kevo {

struct DeviceSpec {
  Target target = Target::cuda;
  std::string name;
  std::vector<std::string> command;
  std::vector<std::string> environment;  ///< Beyond what every worker gets.
  bool launched = false;                 ///< Each start may wait in a queue, and land anywhere.
  std::string family;                    ///< Devices that share it are expected to be of one model.
  std::vector<std::string> problems;
  std::optional<nvml::Card> card;  ///< To be watched for other processes.
};

/// Never empty: where there is no device, the one worker says so when it is started.
std::vector<DeviceSpec> list_devices(Target target, const JudgeSettings& settings,
                                     const std::filesystem::path& programs);

}  // namespace kevo
