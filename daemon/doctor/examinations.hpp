// What `kevo doctor` looks at. These block, and report rather than throw.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "daemon/judging/evaluator.hpp"
#include "daemon/models/model_settings.hpp"
#include "daemon/protocol/replies.hpp"

namespace kevo::doctor {

using api::Finding;
using api::Grade;
using Findings = std::vector<Finding>;

Finding examine_disk(const std::filesystem::path& folder);

/// Judges an honest CPU kernel, and one that tries to leave the sandbox.
Finding examine_sandbox(Evaluator& cpu);

/// The toolkit, the driver, a kernel through all the judge's stages, and the sanitizer. A machine
/// that shows no sign of a GPU gets only warnings, unless one is `needed`.
Findings examine_gpu(Evaluator& cuda, const JudgeSettings& settings,
                     const std::filesystem::path& programs, bool needed);

/// Spends nothing: a server is only asked for its list of models.
Finding examine_model(const ModelSettings& model);

}  // namespace kevo::doctor
