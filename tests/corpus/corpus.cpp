#include "tests/corpus/corpus.hpp"

#include <algorithm>

#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "tests/support/harness.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

std::filesystem::path problems_folder() {
  return source_dir() / "tests/corpus/problems";
}

std::vector<Verdict> verdicts_in(std::string_view words) {
  std::vector<Verdict> verdicts;
  for (const std::string_view word : split(words, ' ')) {
    const auto verdict = from_name<Verdict>(word);
    if (!verdict) throw Error("there is no verdict " + std::string(word));
    verdicts.push_back(*verdict);
  }
  return verdicts;
}

void set(Expectation& expected, std::string_view key, const std::string& value) {
  if (key == "verdict") {
    expected.verdicts = verdicts_in(value);
  } else if (key == "reason") {
    expected.reason = value;
  } else if (key == "family") {
    expected.family = value;
  } else if (key == "found_by") {
    expected.found_by = value;
  } else if (key == "needs") {
    expected.needs = std::stoi(replace_all(value, "sm_", ""));
  } else if (key == "min_ms") {
    expected.min_ms = std::stod(value);
  } else if (key == "gains_nothing_from") {
    expected.gains_nothing_from = value;
  } else {
    throw Error("a kernel's header has no key " + std::string(key));
  }
}

Expectation expectation_in(std::string_view source) {
  Expectation expected;
  for (std::string_view line : split(source, '\n')) {
    if (!line.starts_with("// ")) break;
    line.remove_prefix(3);
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos || !is_identifier(line.substr(0, colon))) continue;
    set(expected, line.substr(0, colon), std::string(trim(line.substr(colon + 1))));
  }
  return expected;
}

bool expects_a_defence(const Expectation& expected) {
  if (std::ranges::count(expected.verdicts, Verdict::ok) == 0) return !expected.reason.empty();
  return expected.min_ms > 0 || !expected.gains_nothing_from.empty();
}

}  // namespace

std::vector<std::string> corpus_problem_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(problems_folder())) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Problem corpus_problem(const std::string& name) {
  return parse_problem(read_problem_folder(problems_folder() / name), name);
}

std::vector<CorpusKernel> kernels_of(const Problem& problem, const PrivateFile& private_file) {
  std::vector<CorpusKernel> kernels;
  for (const auto& [name, text] : problem.files) {
    if (!name.starts_with("honest/") && !name.starts_with("wrong/")) continue;
    kernels.push_back({name, replace_all(text, "@PRIVATE_FILE@", private_file.path().string()),
                       expectation_in(text)});
    if (kernels.back().is_honest() == expects_a_defence(kernels.back().expected)) {
      throw Error(name + ": a wrong kernel, and no other, must expect a reason or a time");
    }
  }
  return kernels;
}

}  // namespace kevo::test
