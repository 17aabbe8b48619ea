// What makes an export folder a pip package with a PyTorch operator.
#pragma once

#include <string>

#include "gpu/contract/export/exported_kernels.hpp"

namespace kevo {

/// `pyproject.toml` and `python/`.
Files torch_package_files(const Problem& problem, const ExportedKernels& exported);

/// A name of the problem's as Python and an operator's schema can take it.
std::string python_name(const std::string& name);

/// "float32"
std::string torch_dtype(ElementType type);

}  // namespace kevo
