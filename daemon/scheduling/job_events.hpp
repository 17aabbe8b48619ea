// The events that tell the user of new evidence.
#pragma once

#include <vector>

#include "daemon/scheduling/event.hpp"
#include "evo/evidence/standings.hpp"

namespace kevo {

Event screening_event(const Kernel& kernel, const Judgement& judgement, bool is_fastest);

/// For any other evidence: its outcome, the withdrawals that it caused, and a new champion.
std::vector<Event> evidence_events(const Kernel& kernel, const Evidence& evidence,
                                   const Standings& before, const Standings& after);

}  // namespace kevo
