// Numbers, times and ids as kevo and kevod show them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "evo/evidence/standings.hpp"

namespace kevo {

/// The first line that is not blank, cut to `limit` bytes.
std::string headline(std::string_view text, std::size_t limit);

/// The first sentence of the headline: what an idea is, without its details.
std::string first_sentence(std::string_view text, std::size_t limit);

/// The first error of a compiler's log, without its place; of other text, the headline.
std::string first_error(std::string_view text, std::size_t limit);

/// "41.3 us", "1.27 ms", "2.05 s"
std::string time_text(double ms);

/// "45s", "3m 20s", "8h 05m", "3d 02h"
std::string span_text(double seconds);

/// "45s ago", "3m ago", "8h ago", "2d ago"
std::string age_text(double seconds);

/// "512 B", "48 KiB", "1.5 GiB"
std::string bytes_text(std::int64_t bytes);

/// "$12.30", "$0.0042"
std::string usd_text(double usd);

/// Four digits: "1.148", "37.00"
std::string figure_text(double value);

/// "1070", "12,345"
std::string count_text(std::int64_t count);

/// "1 kernel", "2 kernels". The plural is the noun with an s unless it is given.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});

/// " in case 2", or " in cases 1, 3", from their indices; empty if there is none.
std::string in_cases_text(const std::vector<int>& indices);

/// Empty if the GPU did not throttle.
std::string throttling_text(const Throttling& throttling);

std::string short_id(const Id& id);

/// "3f9a61c07d is withdrawn, since an audit found it wrong: REASON. It was exported to /a, /b"
std::string withdrawal_text(const Withdrawal& withdrawal);

/// "1 confirmation, 40 audits, 2 races"
std::string passed_text(const PassedTests& passed);

}  // namespace kevo
