#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "store/archive.hpp"
#include "store/bundle/bundle.hpp"

namespace kevo {

enum class BundleScope {
  everything,
  champions,  ///< And the kernels, ideas, prompts and replies that led to them.
};

/// A scan, so give it a snapshot. The same archive always gives the same bundle.
Bundle pack(const Archive& archive, const std::vector<std::string>& problems, BundleScope scope,
            const std::stop_token& stop = {});

}  // namespace kevo
