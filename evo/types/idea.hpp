#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/kernel.hpp"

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

/// How an idea came to be tried: on one parent, on two, on none, or after it worked elsewhere.
/// Only ideas that kevo 0.1.0 stored have `crossover` or `carry`.
enum class Operation { refine, crossover, fresh, carry };
constexpr auto names_of(Operation) {
  return std::array{"refine", "crossover", "fresh", "carry"};
}

/// An optimisation in plain language, and what came of trying it.
struct Idea {
  Id id;
  std::string problem;
  std::string text;
  Category category = Category::algorithm;
  Origin origin = Origin::model;  ///< `model`, `user`, or `seed` for an opening approach.
  std::string model;
  Id prompt;                ///< The prompt whose reply held it.
  std::vector<Id> parents;  ///< Ideas that it builds on.
  Id parent_kernel;         ///< The kernel that it was applied to.
  Operation operation = Operation::refine;
  Id lineage;  ///< The young lineage that it extends, if it extends one.
  int island = 0;
  int attempts = 0;  ///< Implementations judged.
  int failures = 0;
  std::vector<Id> passed;      ///< The implementations that were right when they were first judged.
  std::optional<double> gain;  ///< The parent's time over its best implementation's.
  Id best_kernel;
  Timestamp created = 0;
  std::string learned;  ///< What agents said of it after trying it.
};

}  // namespace kevo
