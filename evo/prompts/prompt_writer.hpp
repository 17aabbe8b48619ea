#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "evo/prompts/playbook.hpp"
#include "evo/prompts/prompt_inputs.hpp"
#include "evo/prompts/template.hpp"
#include "evo/types/prompt.hpp"

namespace kevo {

/// Errs high: code takes about 3.5 bytes a token, and prose 4.5.
std::int64_t estimate_tokens(std::string_view text);

struct PromptText {
  std::string stable;
  std::string request;
};

/// A `## name` section of a template that lists alternatives.
struct Section {
  std::string name;
  std::string text;
};

class PromptWriter {
 public:
  /// `templates` holds the files of `etc/prompts/`. Throws Error if one is missing or malformed.
  explicit PromptWriter(Files templates);

  /// Never more than `max_tokens`. What matters least goes first: playbook entries and history,
  /// then the general advice, and only then parts of the sources.
  PromptText write(PromptKind kind, const ProblemInfo& info, const PromptInputs& inputs,
                   std::int64_t max_tokens) const;

  /// Any `index` will do: the strategies come round again.
  const Section& strategy(Target target, int index) const;
  /// The same for the tasks that open a search: to port the baseline, or to design a kernel.
  const Section& opening(bool ports, int index) const;

 private:
  const std::string& file(const std::string& path) const;
  std::vector<Section> sections(const std::string& path) const;
  Fields stable_fields(const ProblemInfo& info) const;
  PromptText fill(PromptKind kind, Target target, const Fields& fields) const;

  Files templates_;
  Playbook playbook_;
  std::map<Target, std::vector<Section>> strategies_;
  std::vector<Section> branches_;
  std::vector<Section> ports_;
  std::vector<Section> openings_;
};

}  // namespace kevo
