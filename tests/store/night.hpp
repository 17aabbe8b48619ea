// A small search, written straight to an archive.
#pragma once

#include <optional>

#include "store/batch.hpp"
#include "util/files.hpp"

namespace kevo::test {

/// An archive that has the problem "p" and nothing else.
struct Stock {
  explicit Stock(const std::string& architecture = "sm_90a");

  /// A verdict of `ok` at `ms`, or `wrong` for 0.
  Kernel add_kernel(Kernel kernel, const std::string& source, double ms);
  void crown(const Kernel& kernel);
  /// Ids are the same in every Stock, as with one random seed; times and texts follow `now`.
  void search();

  ScratchFolder scratch;
  Archive archive{scratch.path() / "archive"};
  ProblemRecord record;
  Timestamp now = 1000;

  // Made by `search`. The champion is a variant of `written`, which has `failed` as a sibling.
  Kernel reference, written, failed, champion;
  Idea idea;
  Prompt ideas_prompt, code_prompt;
};

}  // namespace kevo::test
