// A home whose archive holds a made-up night on `twice`, so that every figure is known.
#pragma once

#include <string>

#include "store/batch.hpp"
#include "tests/daemon/driver/home.hpp"

namespace kevo::test {

/// Would clear the screen, retitle the window, and reverse the rest of the line.
constexpr const char* hostile = "\x1b[2J\x1b]0;title\a\xc2\x9b\xe2\x80\xae\xe2\x80\xac";

Judgement right_at(double time_ms);
/// Crowned, against "OpenBLAS" at 4 ms.
Confirmation confirmed_at(double time_ms);

/// reference (8 ms) -> broken -> repaired (2 ms, crowned two days ago) -> half_tuned -> tuned (1
/// ms, the champion). `stray` is wrong, has the hostile text everywhere, and is from another island
/// and model. Only `reference` was also judged on the "Old Chip".
class Morning : public Home {
 public:
  Morning();

  /// Adds `count` kernels that are newer than all the others; each source has "filler N".
  void add_fillers(int count) const;

  /// What kevo writes, to both outputs, on a terminal of 24 lines.
  std::string on_terminal(int columns, const Words& arguments, const Words& variables = {}) const;

  ProblemRecord record;
  Idea idea;
  Kernel reference, broken, repaired, half_tuned, tuned, stray;

 private:
  void make_kernels();
};

}  // namespace kevo::test
