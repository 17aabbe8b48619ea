#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/vocabulary/kernel.hpp"

namespace kevo {

enum class Category {
  memory,
  asynchrony,
  precision,
  compute,
  parallelism,
  control,
  algorithm,
  fusion
};
constexpr auto names_of(Category) {
  return std::array{"memory",      "asynchrony", "precision", "compute",
                    "parallelism", "control",    "algorithm", "fusion"};
}

/// An optimisation in plain language, and what came of trying it.
struct Idea {
  Id id;
  std::string problem;
  std::string text;
  Category category = Category::algorithm;
  Origin origin = Origin::model;  ///< `model` or `user`.
  std::string model;
  Id prompt;                ///< The prompt whose reply held it.
  std::vector<Id> parents;  ///< Ideas that it builds on or was carried from.
  Id parent_kernel;         ///< The kernel that it was applied to.
  int island = 0;
  int attempts = 0;  ///< Implementations judged.
  int failures = 0;
  std::optional<double> gain;  ///< The parent's time over its best implementation's.
  Id best_kernel;
  Timestamp created = 0;
};

}  // namespace kevo
