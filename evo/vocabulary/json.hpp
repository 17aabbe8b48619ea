// The vocabulary's JSON form, shared by the archive and both protocols. A missing member reads as
// its default and an unknown one is ignored, so members can be added without a migration.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "evo/vocabulary/idea.hpp"
#include "evo/vocabulary/judgement.hpp"
#include "evo/vocabulary/prompt.hpp"

/// Declares the conversions that KEVO_JSON_FIELDS defines.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define KEVO_DECLARE_JSON(Type)                          \
  void to_json(nlohmann::json& json, const Type& value); \
  void from_json(const nlohmann::json& json, Type& value)
// NOLINTEND(bugprone-macro-parentheses)

namespace kevo {

using Json = nlohmann::json;

/// Compact text. Invalid UTF-8, which models and compilers do emit, becomes U+FFFD.
std::string to_text(const Json& json, int indent = -1);

KEVO_DECLARE_JSON(Dim);
KEVO_DECLARE_JSON(Range);
KEVO_DECLARE_JSON(Tensor);
KEVO_DECLARE_JSON(Scalar);
KEVO_DECLARE_JSON(Case);
KEVO_DECLARE_JSON(BaselineSettings);
KEVO_DECLARE_JSON(Problem);
KEVO_DECLARE_JSON(Candidate);
KEVO_DECLARE_JSON(Kernel);
KEVO_DECLARE_JSON(Idea);
KEVO_DECLARE_JSON(Prompt);
KEVO_DECLARE_JSON(Reply);
KEVO_DECLARE_JSON(Ceilings);
KEVO_DECLARE_JSON(Environment);
KEVO_DECLARE_JSON(Resources);
KEVO_DECLARE_JSON(Measurement);
KEVO_DECLARE_JSON(Judgement);
KEVO_DECLARE_JSON(Interval);
KEVO_DECLARE_JSON(Check);
KEVO_DECLARE_JSON(CaseFigures);
KEVO_DECLARE_JSON(Confirmation);
KEVO_DECLARE_JSON(BaselineTime);
KEVO_DECLARE_JSON(Assessment);

}  // namespace kevo
