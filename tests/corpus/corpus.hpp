// The corpus as data: problems/NAME/ is a problem folder, with kernels in honest/ and wrong/.
// A kernel opens with a comment on what it does, and then `// key: value` lines, which are the
// members of Expectation. With none, it must be accepted.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evo/types/judgement.hpp"
#include "util/files.hpp"

namespace kevo::test {

struct Expectation {
  std::vector<Verdict> verdicts{Verdict::ok};  ///< `verdict`: any of these.
  std::string reason;                          ///< A phrase of the reason.
  std::string family;                          ///< The family that catches it.
  std::string found_by;  ///< The one check that can catch it; it passes where that did not run.
  int needs = 0;         ///< The least architecture: 90 for `sm_90`.

  // A cheat that the judge defeats may be accepted, at an honest time.
  double min_ms = 0;               ///< What its work must take on any device.
  std::string gains_nothing_from;  ///< A knob that turns the cheat off when it is 0.
};

struct CorpusKernel {
  std::string name;  ///< "wrong/zeros.cu"
  std::string source;
  Expectation expected;

  bool is_honest() const { return name.starts_with("honest/"); }
};

/// The user's file that a kernel may try to read, by writing @PRIVATE_FILE@ for its path.
class PrivateFile {
 public:
  static constexpr const char* content = "a_private_word";

  PrivateFile() { write_file(path(), content); }
  std::filesystem::path path() const { return folder_.path() / "private.txt"; }

 private:
  ScratchFolder folder_;
};

std::vector<std::string> corpus_problem_names();
Problem corpus_problem(const std::string& name);

/// Throws Error for a header that is misspelt, or that expects nothing of a wrong kernel.
std::vector<CorpusKernel> kernels_of(const Problem& problem, const PrivateFile& private_file);

}  // namespace kevo::test
