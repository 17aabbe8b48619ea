// `model_new.py`: an imported PyTorch module with the kernel for its `forward`, in one file.
#pragma once

#include <string>

#include "evo/types/problem.hpp"

namespace kevo {

bool is_imported_module(const Problem& problem);

/// `package` is the export's code with its pip package; the result carries it all.
/// Throws Error if the problem no longer fits its `module.json`.
std::string model_new_source(const Problem& problem, Files package);

/// Says so if the module looks as if it differed in training mode; otherwise empty.
std::string training_mode_warning(const Problem& problem);

}  // namespace kevo
