// Reads a period's findings from the archive. It scans, so keep it off the loop's thread.
#pragma once

#include <span>
#include <vector>

#include "daemon/protocol/findings.hpp"
#include "store/archive.hpp"

namespace kevo::findings {

/// Fills in the champions, the course, the ideas and the rejections of the problem's present
/// context, and adds its models' work to `accounts`.
void survey(const Archive& archive, const ProblemRecord& record, Timestamp since,
            ProblemFindings& problem, Accounts& accounts);

void survey_interruptions(const Archive& archive, Findings& findings);

/// Drops all but the ends and the steps of greatest effect, and reads the sources of those.
std::vector<Ancestor> abridge(const Archive& archive, std::vector<Ancestor> lineage);

// course.cpp
/// Something that happened in a problem's search.
struct Moment {
  enum class Kind { reply, kernel, crowning };

  Timestamp when = 0;
  Kind kind = Kind::kernel;
  double usd = 0;
  double time_ms = 0;  ///< 0 for a reply, and for a kernel that is not right.
};
/// `earlier_best_ms` is 0 if no kernel was right before these.
Course course_of(std::vector<Moment> moments, double earlier_best_ms);

// outcomes.cpp
IdeaOutcomes idea_outcomes(const Archive& archive, const std::string& problem, Timestamp since);
/// The commonest causes of these kernels' rejections, the commonest first.
std::vector<Cause> causes_of(const Archive& archive, const Id& context,
                             std::span<const Id> kernels);

}  // namespace kevo::findings
