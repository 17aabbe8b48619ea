#pragma once

#include <set>
#include <string>

#include "evo/settings/setting.hpp"

namespace kevo {

/// The names of a problem's dims, tensors and scalars, each of which becomes a C++ name.
/// Both calls return the name, or throw Error if it is taken or would not compile.
class DeclaredNames {
 public:
  /// With a baseline.py, tensors and scalars are Python's keyword arguments too.
  explicit DeclaredNames(bool used_in_python) : used_in_python_(used_in_python) {}

  std::string add_dim(const Setting& dim);
  std::string add_member(const Setting& name);

 private:
  void add(const std::string& name, const Setting& where);

  bool used_in_python_;
  std::set<std::string> taken_;
};

/// The problem's own name, which an export uses as a C++ name after turning '-' into '_'.
std::string parse_problem_name(const Setting& name);

}  // namespace kevo
