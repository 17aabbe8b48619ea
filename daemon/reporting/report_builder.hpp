// Reads a period's report from the archive. It scans, so keep it off the loop's thread.
#pragma once

#include <span>
#include <vector>

#include "daemon/protocol/report.hpp"
#include "store/archive.hpp"

namespace kevo::reporting {

/// Fills in the champions, the progress, the ideas and the rejections of the problem's present
/// context, and adds its models' work to `accounts`.
void add_search(const Archive& archive, const ProblemRecord& record, Timestamp since,
                api::ProblemReport& problem, api::Accounts& accounts);

void add_outages(const Archive& archive, api::Report& report);

/// Drops all but the ends and the steps of greatest effect, and reads the sources of those.
std::vector<api::Ancestor> abridged(const Archive& archive,
                                    const std::vector<api::LineageStep>& lineage);

// progress.cpp
/// Something that happened in a problem's search.
struct Moment {
  enum class Kind { reply, kernel, promotion };

  Timestamp when = 0;
  Kind kind = Kind::kernel;
  double usd = 0;
  double time_ms = 0;  ///< 0 for a reply, and for a kernel that is not right.
};
/// `earlier_best_ms` is 0 if no kernel was right before these.
api::ProgressCurve progress_of(std::vector<Moment> moments, double earlier_best_ms);

// outcomes.cpp
api::IdeaOutcomes idea_outcomes(const Archive& archive, const ProblemRecord& record,
                                Timestamp since);
/// The commonest causes of these kernels' rejections, the commonest first.
std::vector<api::Cause> causes_of(const Archive& archive, const Id& context,
                                  std::span<const Id> kernels);

}  // namespace kevo::reporting
