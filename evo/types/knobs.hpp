// Knobs are a kernel's tunable constants, declared in its source: `// knob THREADS: 256, 512`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kevo {

struct Knob {
  std::string name;
  std::vector<std::int64_t> values;  ///< Distinct; the first is the default.
};

using KnobValues = std::map<std::string, std::int64_t>;

/// The knobs in the order declared. Throws Error, naming the line and the fix, on a malformed one.
std::vector<Knob> parse_knobs(std::string_view source);

/// A value for every knob: the one in `preferred` if the knob offers it, else its default.
KnobValues choose_knobs(const std::vector<Knob>& knobs, const KnobValues& preferred = {});

/// "THREADS=256 UNROLL=4"
std::string describe(const KnobValues& values);

}  // namespace kevo
