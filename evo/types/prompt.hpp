#pragma once

#include <cstdint>
#include <string>

#include "util/id.hpp"
#include "util/names.hpp"

namespace kevo {

enum class PromptKind { ideas, code, repair };
constexpr auto names_of(PromptKind) {
  return std::array{"ideas", "code", "repair"};
}

/// A question to a model. It is open until a reply is archived.
struct Prompt {
  Id id;
  std::string problem;
  PromptKind kind = PromptKind::ideas;
  std::string model;    ///< The configured model that should answer.
  std::string stable;   ///< The same for every prompt of the problem, so that providers cache it.
  std::string request;  ///< The rest.
  Id idea;              ///< For code and repair.
  Id kernel;            ///< The parent; for repair, the kernel that failed.
  int island = 0;
  std::string notes;  ///< Whatever else the search needs when the reply comes; opaque to others.
  Timestamp created = 0;

  std::string text() const { return stable + "\n\n" + request; }
};

enum class Ending { complete, truncated, refused, failed };
constexpr auto names_of(Ending) {
  return std::array{"complete", "truncated", "refused", "failed"};
}

struct Reply {
  Id prompt;
  std::string model;
  std::string text;
  Ending ending = Ending::complete;
  std::string detail;  ///< Why, when the ending is not `complete`.
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  double usd = 0;
  Timestamp created = 0;
};

}  // namespace kevo
