#include "daemon/reporting/report_builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "daemon/protocol/format.hpp"
#include "util/text.hpp"

namespace kevo::reporting {
namespace {

constexpr std::size_t all = std::numeric_limits<std::size_t>::max();
constexpr std::size_t rejections_read = 200;
constexpr std::size_t max_outages = 40;
constexpr std::size_t max_steps = 24;
constexpr std::size_t max_idea_bytes = 4000;
/// The time to compare two sources grows with the square of their lines.
constexpr std::ptrdiff_t max_source_lines = 2000;
constexpr std::size_t max_source_bytes = 100'000;

class ReportBuilder {
 public:
  ReportBuilder(const Archive& archive, const ProblemRecord& record, Timestamp since,
                api::ProblemReport& problem, api::Accounts& accounts)
      : archive_(archive), record_(record), since_(since), problem_(problem), accounts_(accounts) {}

  void run() {
    archive_.scan_kernels(record_.name, 0, [&](const KernelSummary& kernel) { take(kernel); });
    archive_.scan_costs(record_.name, since_, [&](const ReplyCost& reply) { take(reply); });
    take_champions();
    problem_.progress = progress_of(std::move(moments_), earlier_best_ms_);
    problem_.ideas = idea_outcomes(archive_, record_, since_);
    explain_rejections();
  }

 private:
  struct Rejected {
    api::Rejections counts;
    std::vector<Id> newest;
  };

  void take(const KernelSummary& kernel) {
    const Standing* standing = kernel.in(record_.context);
    if (standing == nullptr) return;
    const bool passed = standing->verdict == Verdict::ok || standing->banned;
    const bool right = standing->verdict == Verdict::ok;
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
      api::ModelAccount& account = accounts_[kernel.model];
      ++account.kernels;
      if (right) ++account.right_kernels;
    }
  }

  void count_rejection(const KernelSummary& kernel, Verdict verdict) {
    Rejected& rejected = rejected_[verdict];
    ++rejected.counts.count;
    if (kernel.origin == Origin::tuner) ++rejected.counts.knob_variants;
    if (rejected.newest.size() < rejections_read) rejected.newest.push_back(kernel.id);
  }

  void take(const ReplyCost& reply) {
    moments_.push_back({.when = reply.created, .kind = Moment::Kind::reply, .usd = reply.usd});
    api::ModelAccount& account = accounts_[reply.model];
    ++(reply.ending == Ending::failed ? account.failed_calls : account.replies);
    account.input_tokens += reply.input_tokens;
    account.output_tokens += reply.output_tokens;
    account.usd += reply.usd;
  }

  void take_champions() {
    const auto standings = archive_.standings(record_);
    if (const Evidence* champion = standings->confirmed(standings->champion())) {
      problem_.champion = {champion->kernel, champion->when, *champion->confirmation};
    }
    for (const Withdrawal& each : standings->withdrawals()) {
      if (each.when >= since_ || !each.folders.empty()) problem_.withdrawals.push_back(each);
    }
    const std::vector<Promotion>& promotions = standings->promotions();
    for (auto each = promotions.rbegin(); each != promotions.rend(); ++each) {
      if (standings->confirmed(each->kernel) == nullptr) continue;
      const api::Promotion promotion{each->kernel, each->when,
                                     *standings->confirmation(each->kernel)};
      if (promotion.when < since_) {
        problem_.earlier_champion = promotion;
        return;
      }
      moments_.push_back({.when = promotion.when,
                          .kind = Moment::Kind::promotion,
                          .time_ms = promotion.confirmation.time_ms.value});
      const std::string model = archive_.kernel(promotion.kernel).value().model;
      if (!model.empty() && !archive_.loaded_from(promotion.kernel)) ++accounts_[model].champions;
    }
  }

  void explain_rejections() {
    for (auto& [verdict, rejected] : rejected_) {
      rejected.counts.verdict = verdict;
      rejected.counts.read = std::ssize(rejected.newest);
      rejected.counts.causes = causes_of(archive_, record_.context, rejected.newest);
      problem_.rejections.push_back(rejected.counts);
    }
    std::ranges::stable_sort(problem_.rejections, std::greater{}, &api::Rejections::count);
  }

  const Archive& archive_;
  const ProblemRecord& record_;
  Timestamp since_;
  api::ProblemReport& problem_;
  api::Accounts& accounts_;
  std::vector<Moment> moments_;
  double earlier_best_ms_ = 0;
  std::map<Verdict, Rejected> rejected_;
};

bool can_be_compared(const std::string& source) {
  return source.size() <= max_source_bytes && std::ranges::count(source, '\n') <= max_source_lines;
}

api::Ancestor ancestor_of(const Archive& archive, const api::LineageStep& row) {
  api::Ancestor step{.kernel = row.id,
                     .from = row.from.value_or(""),
                     .origin = row.origin,
                     .model = row.model.value_or(""),
                     .idea = shortened(row.idea.value_or(""), max_idea_bytes),
                     .knobs = row.knobs,
                     .time_ms = row.time_ms,
                     .gain = row.gain};
  const Candidate own = archive.kernel(step.kernel).value().candidate;
  const Candidate earlier =
      step.from.empty() ? Candidate{} : archive.kernel(step.from).value().candidate;
  step.earlier_knobs = earlier.knobs;
  step.rewrites = !step.from.empty() && own.source != earlier.source;
  if (step.rewrites && can_be_compared(own.source) && can_be_compared(earlier.source)) {
    step.source = own.source;
    step.earlier_source = earlier.source;
  }
  return step;
}

std::vector<bool> worth_showing(const std::vector<api::LineageStep>& lineage) {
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

void add_search(const Archive& archive, const ProblemRecord& record, Timestamp since,
                api::ProblemReport& problem, api::Accounts& accounts) {
  ReportBuilder(archive, record, since, problem, accounts).run();
}

void add_outages(const Archive& archive, api::Report& report) {
  // From the start, because one that began before the period may have lasted into it.
  for (const Interruption& event : archive.interruptions(0, all)) {
    if (event.kind == "start" || std::max(event.began, event.ended) < report.since) continue;
    ++report.interruptions;
    auto outage = std::ranges::find_if(report.outages, [&](const api::Outage& known) {
      return known.kind == event.kind && known.subject == event.subject;
    });
    if (outage == report.outages.end()) {
      if (report.outages.size() == max_outages) continue;
      outage = report.outages.insert(outage, {.kind = event.kind,
                                              .subject = event.subject,
                                              .text = headline(event.text, 300),
                                              .last = event.began});
    }
    outage->first = event.began;
    ++outage->count;
    if (event.ended > event.began) {
      outage->seconds += static_cast<double>(event.ended - event.began) / 1000;
    }
  }
}

std::vector<api::Ancestor> abridged(const Archive& archive,
                                    const std::vector<api::LineageStep>& lineage) {
  const std::vector<bool> shown = worth_showing(lineage);
  std::vector<api::Ancestor> kept;
  int left_out = 0;
  for (std::size_t i = 0; i < lineage.size(); ++i) {
    if (!shown[i]) {
      ++left_out;
      continue;
    }
    kept.push_back(ancestor_of(archive, lineage[i]));
    kept.back().steps_left_out = std::exchange(left_out, 0);
  }
  return kept;
}

}  // namespace kevo::reporting
