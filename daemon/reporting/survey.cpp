#include "daemon/reporting/survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "daemon/protocol/format.hpp"
#include "daemon/reporting/discredited.hpp"

namespace kevo::findings {
namespace {

constexpr std::size_t all = std::numeric_limits<std::size_t>::max();
constexpr std::size_t rejections_read = 200;
constexpr std::size_t max_holdups = 40;
constexpr std::size_t max_steps = 24;
/// The time to compare two sources grows with the square of their lines.
constexpr std::ptrdiff_t max_source_lines = 2000;
constexpr std::size_t max_source_bytes = 100'000;

class Surveyor {
 public:
  Surveyor(const Archive& archive, const ProblemRecord& record, Timestamp since,
           ProblemFindings& problem, Accounts& accounts)
      : archive_(archive), record_(record), since_(since), problem_(problem), accounts_(accounts) {}

  void run() {
    archive_.scan_kernels(record_.name, 0, [&](const KernelOutline& kernel) { take(kernel); });
    archive_.scan_costs(record_.name, since_, [&](const ReplyCost& reply) { take(reply); });
    take_crownings();
    problem_.course = course_of(std::move(moments_), earlier_best_ms_);
    problem_.ideas = idea_outcomes(archive_, record_.name, since_);
    explain_rejections();
  }

 private:
  struct Rejected {
    Rejections counts;
    std::vector<Id> newest;
  };

  void take(const KernelOutline& kernel) {
    const Standing* standing = kernel.in(record_.context);
    if (standing == nullptr) return;
    const bool passed = standing->verdict == Verdict::ok;
    const bool right = passed && !discredited_.taint(kernel, *standing);
    if (kernel.created < since_) {
      if (right && (earlier_best_ms_ == 0 || standing->time_ms < earlier_best_ms_)) {
        earlier_best_ms_ = standing->time_ms;
      }
      return;
    }
    ++problem_.kernels;
    moments_.push_back({.when = kernel.created, .time_ms = right ? standing->time_ms : 0});
    if (!passed) count_rejection(kernel, standing->verdict);
    if (kernel.origin == Origin::model && !kernel.loaded) {
      ModelAccount& account = accounts_[kernel.model];
      ++account.kernels;
      if (right) ++account.right_kernels;
    }
  }

  void count_rejection(const KernelOutline& kernel, Verdict verdict) {
    Rejected& rejected = rejected_[verdict];
    ++rejected.counts.count;
    if (kernel.origin == Origin::tuner) ++rejected.counts.knob_variants;
    if (rejected.newest.size() < rejections_read) rejected.newest.push_back(kernel.id);
  }

  void take(const ReplyCost& reply) {
    moments_.push_back({.when = reply.created, .kind = Moment::Kind::reply, .usd = reply.usd});
    ModelAccount& account = accounts_[reply.model];
    ++(reply.ending == Ending::failed ? account.failed_calls : account.replies);
    account.input_tokens += reply.input_tokens;
    account.output_tokens += reply.output_tokens;
    account.usd += reply.usd;
  }

  void take_crownings() {
    for (const Crowning& crowning : archive_.champions(record_.name, record_.context, all)) {
      const Crown crown{crowning.kernel, crowning.when,
                        archive_.confirmation(record_.context, crowning.kernel).value()};
      if (!problem_.champion) problem_.champion = crown;
      if (crown.when < since_) {
        problem_.earlier_champion = crown;
        return;
      }
      moments_.push_back({.when = crown.when,
                          .kind = Moment::Kind::crowning,
                          .time_ms = crown.confirmation.time_ms.value});
      const std::string model = archive_.kernel(crown.kernel).value().model;
      if (!model.empty() && !archive_.loaded_from(crown.kernel)) ++accounts_[model].champions;
    }
  }

  void explain_rejections() {
    for (auto& [verdict, rejected] : rejected_) {
      rejected.counts.verdict = verdict;
      rejected.counts.read = std::ssize(rejected.newest);
      rejected.counts.causes = causes_of(archive_, record_.context, rejected.newest);
      problem_.rejections.push_back(rejected.counts);
    }
    std::ranges::stable_sort(problem_.rejections, std::greater{}, &Rejections::count);
  }

  const Archive& archive_;
  const ProblemRecord& record_;
  Timestamp since_;
  ProblemFindings& problem_;
  Accounts& accounts_;
  DiscreditedSources discredited_{archive_, record_.name};
  std::vector<Moment> moments_;
  double earlier_best_ms_ = 0;
  std::map<Verdict, Rejected> rejected_;
};

bool can_be_compared(const std::string& source) {
  return source.size() <= max_source_bytes && std::ranges::count(source, '\n') <= max_source_lines;
}

void read_sources(const Archive& archive, Ancestor& step) {
  const Candidate own = archive.kernel(step.kernel).value().candidate;
  const Candidate earlier =
      step.from.empty() ? Candidate{} : archive.kernel(step.from).value().candidate;
  step.knobs = own.knobs;
  step.earlier_knobs = earlier.knobs;
  step.rewrites = !step.from.empty() && own.source != earlier.source;
  if (step.rewrites && can_be_compared(own.source) && can_be_compared(earlier.source)) {
    step.source = own.source;
    step.earlier_source = earlier.source;
  }
}

std::vector<bool> worth_showing(const std::vector<Ancestor>& lineage) {
  std::vector<std::pair<double, std::size_t>> effects;
  for (std::size_t i = 0; i < lineage.size(); ++i) {
    const bool is_end = i == 0 || i + 1 == lineage.size();
    effects.emplace_back(is_end ? HUGE_VAL : std::abs(std::log(lineage[i].gain.value_or(1))), i);
  }
  std::ranges::sort(effects, std::greater{});
  effects.resize(std::min(effects.size(), max_steps));
  std::vector<bool> shown(lineage.size());
  for (const auto& [effect, i] : effects) shown[i] = true;
  return shown;
}

}  // namespace

void survey(const Archive& archive, const ProblemRecord& record, Timestamp since,
            ProblemFindings& problem, Accounts& accounts) {
  Surveyor(archive, record, since, problem, accounts).run();
}

void survey_interruptions(const Archive& archive, Findings& findings) {
  // From the start, because one that began before the period may have lasted into it.
  for (const Interruption& event : archive.interruptions(0, all)) {
    if (event.kind == "start" || std::max(event.began, event.ended) < findings.since) continue;
    ++findings.interruptions;
    auto holdup = std::ranges::find_if(findings.holdups, [&](const Holdup& known) {
      return known.kind == event.kind && known.subject == event.subject;
    });
    if (holdup == findings.holdups.end()) {
      if (findings.holdups.size() == max_holdups) continue;
      holdup = findings.holdups.insert(holdup, {.kind = event.kind,
                                                .subject = event.subject,
                                                .text = headline(event.text, 300),
                                                .last = event.began});
    }
    holdup->first = event.began;
    ++holdup->count;
    if (event.ended > event.began) {
      holdup->seconds += static_cast<double>(event.ended - event.began) / 1000;
    }
  }
}

std::vector<Ancestor> abridge(const Archive& archive, std::vector<Ancestor> lineage) {
  const std::vector<bool> shown = worth_showing(lineage);
  std::vector<Ancestor> kept;
  int left_out = 0;
  for (std::size_t i = 0; i < lineage.size(); ++i) {
    if (!shown[i]) {
      ++left_out;
      continue;
    }
    lineage[i].steps_left_out = std::exchange(left_out, 0);
    read_sources(archive, lineage[i]);
    kept.push_back(std::move(lineage[i]));
  }
  return kept;
}

}  // namespace kevo::findings
