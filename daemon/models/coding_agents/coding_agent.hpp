#pragma once

#include <memory>
#include <string>
#include <vector>

#include "daemon/models/model_settings.hpp"
#include "daemon/models/transport/attempt.hpp"

namespace kevo::models {

/// Runs the model's coding agent on one prompt, in a scratch folder that ends with the attempt. Its
/// last message is the answer. Throws Error if it cannot be started.
std::unique_ptr<Attempt> run_coding_agent(const ModelSettings& model, const Prompt& prompt,
                                          std::vector<std::string> environment);

}  // namespace kevo::models
