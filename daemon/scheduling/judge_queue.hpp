// Feeds the judges: queued kernels first, and knob variants in the slots that those leave free.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/scheduling/journal.hpp"
#include "daemon/scheduling/judges.hpp"
#include "daemon/scheduling/model_desk.hpp"
#include "daemon/scheduling/retries.hpp"

namespace kevo {

class JudgeQueue {
 public:
  JudgeQueue(Journal& journal, Judges& judges, const ModelDesk& models, const Signals& signals)
      : journal_(journal), judges_(judges), models_(models), signals_(signals) {}

  /// Starts as much work on these problems as the judges can take.
  void advance(const ProblemNames& problems);

  bool judging(const std::string& problem) const;
  /// Nothing of it is being judged, waits to be, or was worth tuning at the last `advance`.
  bool drained(const std::string& problem) const;
  /// The kernels that wait or are being judged, but for knob variants and those set aside.
  std::vector<const PendingKernel*> backlog(const std::string& problem) const;

  /// The judge has failed so often in a row that the problem gets no work for a while.
  bool resting(const std::string& problem) const;
  std::vector<std::string> trouble(const std::string& problem) const;
  void forget_trouble(const std::string& problem);

 private:
  struct Streak {
    int failures = 0;
    Clock::time_point rest_until;
    std::string reason;
  };

  void fill_slots(Target target, ProblemNames problems);
  bool has_all_its_slots(const std::string& problem) const;
  const PendingKernel* next_in_line(const ProblemNames& problems) const;
  bool set_aside(const PendingKernel& pending) const;
  void start(const PendingKernel& pending);
  void finish(const PendingKernel& pending, const Id& context, const Judgement& judgement);
  void note_failure(const PendingKernel& pending, const std::string& reason);
  void announce(const Kernel& kernel, const Id& context, const Judgement& judgement) const;

  Journal& journal_;
  Judges& judges_;
  const ModelDesk& models_;
  const Signals& signals_;
  std::map<Id, std::string> in_flight_;  ///< The problem of each kernel.
  std::map<Target, int> busy_slots_;
  std::set<std::string> tuned_out_;
  std::map<std::uint64_t, Retries> retries_;  ///< By sequence.
  std::map<std::string, Streak> streaks_;
};

}  // namespace kevo
