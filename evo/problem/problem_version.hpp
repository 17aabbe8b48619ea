#pragma once

#include "evo/types/problem.hpp"

namespace kevo {

/// Hashes what the problem means, its reference, and its baseline with the files that they include.
/// Those outside the folder are read from this machine, as they are now.
/// Archives key their measurements on this, so an unchanged problem must keep its version: a new
/// setting enters the hash only when it is not at its default.
Id problem_version(const Problem& problem);

/// Sets the `digest` of each listed baseline, from its files as they are now.
void digest_baselines(Problem& problem);

/// Whether its version can change while its folder does not.
bool reads_outside_files(const Problem& problem);

}  // namespace kevo
