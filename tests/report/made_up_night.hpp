// Writes a search's records straight into a home's archive, so that a test knows every figure.
#pragma once

#include <optional>
#include <string>

#include "store/batch.hpp"
#include "tests/daemon/driver/home.hpp"

namespace kevo::test {

constexpr Timestamp hour = 3'600'000;

/// Would be an element, an attribute, an escape sequence and reversed text, if it were let through.
inline const std::string hostile =
    "</p></pre></title><script>document.title='taken'</script><img src=x onerror=\"alert(1)\">"
    "{0} &lt; \x1b[31m \xE2\x80\xAE\xE2\x80\xAC \xFF =SUM(A1)";

struct Attempt {
  std::string source;
  Id parent;
  Id idea;
  Origin origin = Origin::model;
  std::string model = "writer";
  KnobValues knobs;
  double time_ms = 0;  ///< 0 for a rejection.
  double spread = 0.01;
  Judgement rejection = {.verdict = Verdict::wrong};
};

/// Close it, by letting it end, before running kevo.
class MadeUpNight {
 public:
  /// The baseline takes 10 ms. It begins `age` ago.
  MadeUpNight(const Home& home, Timestamp age);

  void pass(Timestamp span) { now_ += span; }
  /// The same problem, in a new context.
  void update_driver();

  Id idea(const std::string& text, const Id& parent, std::optional<double> gain);
  Id judge(const Attempt& attempt);
  void crown(const Id& kernel, double time_ms);
  void fail_confirmation(const Id& kernel);
  void reply(const std::string& model, double usd);
  void interrupt(const std::string& kind, const std::string& text, Timestamp span);

 private:
  void enter();

  Archive archive_;
  Problem problem_;
  ProblemRecord record_;
  Timestamp now_;
};

}  // namespace kevo::test
