#include "evo/evidence/evidence.hpp"

#include "evo/types/headers.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {

KEVO_JSON_FIELDS(Evidence, purpose, judgement, confirmation, rival, note, when, problem, version,
                 context, kernel, source, judge_version, baseline_version, library_version)

bool Evidence::library_changed() const {
  return !library_version.empty() && library_version != kevo::library_version();
}

Id baseline_version(const Validation& validation) {
  Id version;
  for (const BaselineTime& each : validation.baselines) {
    version = id_of({version, each.name, each.version});
  }
  return version;
}

}  // namespace kevo
