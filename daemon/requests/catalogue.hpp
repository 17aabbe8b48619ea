// What a request means by a problem: a name, or `{"folder": ..., "files": ...}` for a path.
#pragma once

#include <filesystem>
#include <string>

#include "daemon/scheduling/intake.hpp"
#include "evo/types/json.hpp"

namespace kevo {

class Catalogue {
 public:
  Catalogue(const Journal& journal, std::filesystem::path built_ins)
      : journal_(journal), built_ins_(std::move(built_ins)) {}

  /// The problem as it is now, added or not. Throws Error if it is broken or unknown.
  Application find(const Json& problem) const;

  /// The problem of that name in the archive. Throws Error if there is none.
  const AddedProblem& added(const Json& problem) const;

 private:
  ProblemNames built_in_names() const;

  const Journal& journal_;
  std::filesystem::path built_ins_;
};

}  // namespace kevo
