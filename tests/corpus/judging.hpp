#pragma once

#include <memory>
#include <string>

#include "daemon/judging/evaluator.hpp"
#include "tests/corpus/corpus.hpp"

namespace kevo::test {

/// With short limits. Null, and the test is marked as skipped, where no GPU can be used.
std::unique_ptr<Evaluator> evaluator_for(Target target);

/// Checks a judgement against the kernel's header.
void check_judgement(const Expectation& expected, const Judgement& judgement);

/// Takes every kernel of a corpus problem through the whole judge, and prints a line for each.
void judge_kernels_of(const std::string& problem_name);

}  // namespace kevo::test
