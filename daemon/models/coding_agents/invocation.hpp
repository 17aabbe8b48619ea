// How Claude Code and Codex are started: with kevo's tools, and with none that reads, writes or
// runs anything. None of the user's settings, hooks or other servers are loaded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "daemon/models/model_settings.hpp"
#include "daemon/protocol/folders.hpp"
#include "util/files.hpp"

namespace kevo::models {

struct Invocation {
  std::vector<std::string> arguments;  ///< They follow the model's `command`.
  std::vector<std::string> environment;
  std::string input;
  Files files;  ///< For the scratch folder.
};

/// `environment` is what a plain command would get.
Invocation invocation_of(const ModelSettings& model, const Prompt& prompt,
                         std::vector<std::string> environment, const Folders& folders,
                         const std::filesystem::path& scratch);

}  // namespace kevo::models
