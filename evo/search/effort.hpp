// How the effort is shared among problems. Private to this folder.
#pragma once

#include <string>
#include <vector>

#include "evo/search/search_state.hpp"

namespace kevo {

/// A weight for each of these entered problems. Those with `calls` are parts of one workload. They
/// have the weight 1 on average, each in proportion to the time that it could still save there.
std::vector<double> effort_weights(SearchState& state, const std::vector<std::string>& problems);

}  // namespace kevo
