#pragma once

#include "daemon/models/dialogue.hpp"
#include "daemon/models/model_settings.hpp"
#include "util/json.hpp"

namespace kevo::models {

/// Adds the tools and the turns so far to the request for a single reply. Each request only adds to
/// the one before, since caches and the signatures of reasoning both demand an unchanged start.
void add_history(Json& body, Api api, const Prompt& prompt, const Dialogue& dialogue,
                 bool marks_cache);

}  // namespace kevo::models
