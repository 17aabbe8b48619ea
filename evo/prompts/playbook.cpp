#include "evo/prompts/playbook.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "evo/types/headers.hpp"
#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// 90 for "sm_90a"; 0 for anything else.
int capability_of(std::string_view architecture) {
  return architecture.starts_with("sm_") ? leading_number<int>(architecture.substr(3)) : 0;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

std::vector<std::string> list_in(std::string_view text) {
  std::vector<std::string> items;
  for (const std::string_view item : split(text, ',')) {
    if (!trim(item).empty()) items.push_back(lower_case(trim(item)));
  }
  return items;
}

Technique parse_technique(const std::string& path, std::string_view content) {
  Technique technique{.name = std::filesystem::path(path).stem()};
  const std::size_t gap = std::min(content.find("\n\n"), content.size());
  technique.text = trim(content.substr(gap));
  for (const std::string_view line : split(content.substr(0, gap), '\n')) {
    const std::size_t colon = std::min(line.find(':'), line.size());
    const std::string_view key = line.substr(0, colon);
    const std::string_view value = trim(line.substr(std::min(colon + 1, line.size())));
    if (key == "title") technique.title = value;
    if (key == "summary") technique.summary = value;
    if (key == "for") technique.architectures = list_in(value);
    if (key == "keywords") technique.keywords = list_in(value);
    if (key == "needs") technique.needs = list_in(value);
    if (key == "headers") technique.headers = list_in(value);
    if (key == "example") technique.example = value;
  }
  const bool is_placed = !technique.architectures.empty() &&
                         std::ranges::all_of(technique.architectures, [](const std::string& name) {
                           return name == "cpu" || capability_of(name) > 0;
                         });
  if (technique.title.empty() || technique.keywords.empty() || technique.text.empty() ||
      !is_placed) {
    throw Error(fmt::format(
        "prompt template {} must start with the lines `title:`, `for:` (cpu, sm_80+ or the like) "
        "and `keywords:`, then a blank line and its text",
        path));
  }
  for (const std::string& header : technique.headers) {
    if (library_files().contains(header)) continue;
    throw Error(
        fmt::format("prompt template {} names {}, which kevo's library lacks", path, header));
  }
  return technique;
}

bool starts_a_word(std::string_view text, std::string_view keyword) {
  for (std::size_t at = text.find(keyword); at != text.npos; at = text.find(keyword, at + 1)) {
    if (at == 0 || std::isalnum(static_cast<unsigned char>(text[at - 1])) == 0) return true;
  }
  return false;
}

/// The first keyword names the technique itself, so it outweighs the rest.
int relevance(const Technique& technique, std::string_view topic, std::string_view background) {
  int score = 0;
  int weight = 4;
  for (const std::string& keyword : technique.keywords) {
    if (starts_a_word(topic, keyword)) score += 3 * weight;
    if (starts_a_word(background, keyword)) score += weight;
    weight = 1;
  }
  return score;
}

}  // namespace

bool Technique::suits(const Environment& where) const {
  const int capability = capability_of(where.architecture);
  return std::ranges::any_of(architectures, [&](const std::string& wanted) {
    if (where.target == Target::cpu || wanted == "cpu") return wanted == name_of(where.target);
    return wanted.ends_with('+') ? capability >= capability_of(wanted)
                                 : capability == capability_of(wanted);
  });
}

Playbook::Playbook(const Files& templates) {
  for (const auto& [path, content] : templates) {
    // An empty override switches a technique off.
    if (!path.starts_with("playbook/") || !path.ends_with(".md") || trim(content).empty()) continue;
    Technique& technique =
        techniques_.emplace_back(parse_technique(path, replace_all(content, "\r\n", "\n")));
    if (technique.example.empty()) continue;
    const auto example = templates.find("examples/" + technique.example);
    if (example == templates.end()) {
      throw Error(fmt::format("prompt template {} names examples/{}, which is missing", path,
                              technique.example));
    }
    technique.text += fmt::format("\n\n```cpp\n{}\n```", trim(example->second));
  }
}

std::vector<const Technique*> Playbook::suited_to(const Environment& where) const {
  std::vector<const Technique*> suited;
  for (const Technique& technique : techniques_) {
    if (technique.suits(where)) suited.push_back(&technique);
  }
  return suited;
}

std::vector<const Technique*> Playbook::relevant(const Environment& where, std::string_view topic,
                                                 std::string_view background,
                                                 std::size_t count) const {
  const std::string lowered_topic = lower_case(topic);
  const std::string lowered_background = lower_case(background);
  const std::vector<const Technique*> suited = suited_to(where);
  std::vector<std::pair<int, const Technique*>> ranked;
  for (const Technique* technique : suited) {
    const int score = relevance(*technique, lowered_topic, lowered_background);
    if (score > 1) ranked.emplace_back(-score, technique);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), count));

  std::vector<const Technique*> chosen;
  const auto add = [&](const Technique* technique) {
    if (std::ranges::count(chosen, technique) == 0) chosen.push_back(technique);
  };
  for (const auto& [score, technique] : ranked) {
    add(technique);
    for (const std::string& name : technique->needs) {
      const auto needed = std::ranges::find(suited, name, &Technique::name);
      if (needed != suited.end()) add(*needed);
    }
  }
  return chosen;
}

}  // namespace kevo
