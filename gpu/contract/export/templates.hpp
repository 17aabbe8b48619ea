#pragma once

#include <string>

#include "evo/types/problem.hpp"

namespace kevo {

/// The files under `templates/`, by name.
const Files& export_templates();

/// A template with each `@key@` replaced. Lines between `@if key@`, `@else@` and `@end@` are kept
/// or dropped as the key's value is set or empty. Nothing in a value is taken for a key.
std::string fill_export_template(const std::string& name, const Files& values);

/// The value of a key that is only tested.
inline std::string template_flag(bool set) {
  return set ? "yes" : "";
}

}  // namespace kevo
