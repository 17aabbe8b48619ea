#pragma once

#include <cstdint>

#include "daemon/models/model_settings.hpp"
#include "daemon/models/outcome.hpp"

namespace kevo::models {

struct Cost {
  double usd = 0;
  std::int64_t tokens = 0;

  Cost& operator+=(const Cost& other) {
    usd += other.usd;
    tokens += other.tokens;
    return *this;
  }
  friend Cost operator+(Cost a, const Cost& b) { return a += b; }
};

/// By the price, or as the server stated it if that is more.
Cost cost_of(const Usage& usage, const std::optional<Price>& price);

/// The most that a prompt of this size can use with this cap on output.
Usage worst_usage(std::int64_t prompt_bytes, std::int64_t cap);

}  // namespace kevo::models
