#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "evo/types/environment.hpp"

namespace kevo {

/// One file of `playbook/`.
struct Technique {
  std::string name;  ///< The file's, without folder or extension.
  std::string title;
  std::string summary;
  std::vector<std::string> architectures;  ///< "cpu", "sm_80+" (and later) or "sm_90" (only).
  std::vector<std::string> keywords;       ///< In lower case; each matches the start of a word.
  std::vector<std::string> needs;          ///< Techniques that its text builds on.
  std::vector<std::string> headers;        ///< Of the library, for an agent to read.
  std::string example;  ///< The name of a complete kernel in `examples/`, which ends `text`.
  std::string text;

  bool suits(const Environment& where) const;
};

class Playbook {
 public:
  /// Reads the `playbook/*.md` among `templates`. Throws Error on a malformed one.
  explicit Playbook(const Files& templates);

  std::vector<const Technique*> suited_to(const Environment& where) const;

  /// Up to `count` techniques, most relevant first, and after each what it needs. A keyword counts
  /// for much in `topic` and for little in `background`.
  std::vector<const Technique*> relevant(const Environment& where, std::string_view topic,
                                         std::string_view background, std::size_t count) const;

 private:
  std::vector<Technique> techniques_;
};

}  // namespace kevo
