// Single values of kevod's replies, as text.
#pragma once

#include "cli/display/terminal.hpp"
#include "daemon/protocol/format.hpp"
#include "daemon/protocol/json_text.hpp"
#include "daemon/protocol/methods.hpp"

namespace kevo::cli {

/// "3h ago"
std::string ago(Timestamp when);

/// "2026-03-14 07:30:05", in the local zone.
std::string date_text(Timestamp when, const char* format = "%F %T");

/// "1.148x" in the colour of a gain or a loss, or "-".
std::string gain_cell(std::optional<double> gain);

/// "1.148x (1.140 to 1.156)"
std::string interval_text(const Interval& gain);

/// "N=64 cold cache, weight 1"
std::string workload_text(const Case& workload);

/// "ok", "ok, champion", "wrong" and so on.
std::string standing_text(const api::KernelRow& kernel);

/// "THREADS 256 -> 512, UNROLL 4 -> 8"
std::string knob_changes(const KnobValues& before, const KnobValues& after);

/// "tuner, from a source by some-model"
std::string origin_text(const api::KernelRow& kernel);

/// The first sentence of its idea; empty if it has none.
std::string idea_summary(const api::KernelRow& kernel);

/// "yes", "review" or "no", in its colour.
std::string advice_word(api::Advice advice);

/// "12 kernels, 3 ideas and 4 replies"
std::string contents_text(const api::Contents& contents);

/// "$3.20 of $20.00"
std::string spending_text(double spent_usd, std::optional<double> budget_usd);

/// "softmax: 3f9a61 is the champion", in the colour of its kind.
std::string event_text(const Event& event);

}  // namespace kevo::cli
