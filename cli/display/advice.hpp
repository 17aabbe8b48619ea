#pragma once

#include <string>

#include "evo/types/json.hpp"

namespace kevo::cli {

/// Whether a champion is worth shipping, by its confirmation alone.
struct Advice {
  enum class Answer { yes, look, no };

  Answer answer = Answer::no;
  std::string why;  ///< Empty for yes.

  /// The answer as a word, in its colour.
  std::string word() const;
};

/// For what `best` answers.
Advice advice_on(const Json& champion);

/// "yes: kevo export softmax -o DIR", or the answer and why.
std::string advice_text(const Json& champion);

}  // namespace kevo::cli
