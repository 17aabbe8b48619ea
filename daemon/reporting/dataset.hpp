// Training data, in two steps so that it streams: one scan picks the rows, and the client then asks
// for a few at a time. Keep both off the loop's thread. docs/report.md lists the columns.
#pragma once

#include "daemon/protocol/requests.hpp"
#include "store/archive.hpp"

namespace kevo::dataset {

KernelFilter kernel_filter(const api::Filter& filter, const Id& context);

/// Oldest first. A kernel is taken in the present context, or else in one where it was judged.
std::vector<api::DatasetPick> pick_rows(const Archive& archive, const ProblemRecord& record,
                                        const api::DatasetRequest& selection);

/// An array of flat objects, without the pairs whose difference is within noise. No value is null.
Json rows_for(const Archive& archive, const std::string& problem,
              const std::vector<api::DatasetPick>& picks);

}  // namespace kevo::dataset
