// The axes of an island's grid. They are read from the compiled code and the plan, so respelling a
// source cannot move it to another cell.
#pragma once

#include <string>
#include <vector>

#include "evo/types/measurement.hpp"
#include "evo/types/problem.hpp"

namespace kevo {

struct Cell {
  int row = 0;
  int column = 0;

  bool operator==(const Cell&) const = default;
};

Cell cell_of(const Resources& resources, Target target);

std::vector<std::string> row_labels(Target target);
std::vector<std::string> column_labels(Target target);

/// "wgmma+TMA, cluster heavy"
std::string describe(Cell cell, Target target);

}  // namespace kevo
