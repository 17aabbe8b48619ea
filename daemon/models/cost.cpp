#include "daemon/models/cost.hpp"

#include <algorithm>

namespace kevo::models {
namespace {

constexpr double cache_write_factor = 1.25;
constexpr std::int64_t chat_template_tokens = 256;

}  // namespace

Cost cost_of(const Usage& usage, const std::optional<Price>& price) {
  const Price rates = price.value_or(Price{});
  const std::int64_t reads = std::min(usage.cache_reads, usage.input);
  const std::int64_t writes = std::min(usage.cache_writes, usage.input - reads);
  const double microdollars =
      static_cast<double>(usage.input - reads - writes) * rates.input +
      static_cast<double>(reads) * rates.cached_input.value_or(rates.input) +
      static_cast<double>(writes) * rates.input * cache_write_factor +
      static_cast<double>(usage.output) * rates.output;
  return {.usd = std::max(microdollars / 1e6, usage.stated_usd),
          .tokens = usage.input + usage.output};
}

Usage worst_usage(std::int64_t prompt_bytes, std::int64_t cap) {
  const std::int64_t input = prompt_bytes + chat_template_tokens;  // No token is under a byte.
  return {.input = input, .cache_writes = input, .output = cap};
}

}  // namespace kevo::models
