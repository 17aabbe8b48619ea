#include "daemon/reporting/discredited.hpp"

namespace kevo {

DiscreditedSources::DiscreditedSources(const Archive& archive, const std::string& problem) {
  archive.scan_kernels(problem, 0, [&](const KernelOutline& kernel) {
    for (const Standing& standing : kernel.standings) {
      if (standing.verdict != Verdict::ok && archive.confirmation(standing.context, kernel.id)) {
        sources_.emplace(standing.context, kernel.source);
      }
    }
  });
}

bool DiscreditedSources::taint(const KernelOutline& kernel, const Standing& standing) const {
  return !sources_.empty() && standing.verdict == Verdict::ok && standing.confirmed_ms == 0 &&
         sources_.contains({standing.context, kernel.source});
}

}  // namespace kevo
