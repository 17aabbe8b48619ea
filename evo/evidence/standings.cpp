#include "evo/evidence/standings.hpp"

#include <algorithm>

namespace kevo {
namespace {

/// Two kernels that were timed apart must differ by this much, since clocks drift in between.
constexpr double unpaired_margin = 1.02;

bool surely_faster(const Interval& time, const Interval& other) {
  return time.high * unpaired_margin < other.low;
}

template <class Map>
const typename Map::mapped_type* entry_in(const Map& map, const Id& key) {
  const auto found = map.find(key);
  return found != map.end() ? &found->second : nullptr;
}

}  // namespace

void Standings::apply(const Evidence& evidence) {
  if (evidence.purpose == Purpose::pin) {
    pinned_ = evidence.kernel;
  } else if (evidence.purpose == Purpose::unpin) {
    if (pinned_ == evidence.kernel) pinned_.clear();
  } else if (evidence.purpose == Purpose::reject) {
    rejections_.try_emplace(evidence.source, evidence);
    choose_fastest();
  } else if (evidence.purpose == Purpose::unreject) {
    undo_rejection(evidence);
  } else if (evidence.purpose == Purpose::exported) {
    apply_export(evidence);
  } else if (evidence.version == version_ && evidence.failed()) {
    apply_failure(evidence);
  } else if (evidence.version == version_) {
    apply_pass(evidence);
  }
  if (!champion().empty()) served_.try_emplace(champion(), confirmations_.at(champion()).source);
}

void Standings::apply_failure(const Evidence& evidence) {
  // Another device or compiler may fix a crash or a failed build.
  if (evidence.context != context_ && evidence.outcome()->verdict != Verdict::wrong) return;
  const bool was_trusted = confirmations_.contains(evidence.kernel) || has_served(evidence.kernel);
  failures_.try_emplace(evidence.kernel, evidence);
  if (!evidence.outcome()->family.empty()) failed_families_.insert(evidence.outcome()->family);
  Ban& ban = bans_.try_emplace(evidence.source, Ban{evidence.kernel}).first->second;
  if (was_trusted && !ban.total) ban = {evidence.kernel, true};
  choose_fastest();
}

void Standings::apply_pass(const Evidence& evidence) {
  const bool confirms = evidence.purpose == Purpose::confirm;
  if (confirms && evidence.confirmation->wins_anything())
    served_[evidence.kernel] = evidence.source;
  if (evidence.context != context_) return;

  PassedTests& passed = passed_[evidence.kernel];
  if (evidence.purpose == Purpose::audit) ++passed.audits;
  if (evidence.purpose == Purpose::race) ++passed.races;
  if (evidence.purpose == Purpose::export_check) ++passed.export_checks;
  if (confirms) ++passed.confirmations;
  if (confirms || evidence.purpose == Purpose::audit) passed.last = evidence.when;
  if (!evidence.rival.empty()) ++passed_[evidence.rival].races;
  if (confirms) apply_confirmation(evidence);
}

void Standings::apply_confirmation(const Evidence& evidence) {
  const Id& kernel = evidence.kernel;
  if (bans_.contains(evidence.source) && !confirmations_.contains(kernel)) return;
  confirmations_[kernel] = evidence;
  if (kernel == fastest_ || !stands_confirmed(kernel)) return;

  // The fastest kernel may have changed during the race, which then does not settle it.
  const bool lost_to_unknown = evidence.rival.empty() && !evidence.confirmation->crowned;
  const bool wins = fastest_.empty() ||
                    (evidence.rival == fastest_
                         ? evidence.confirmation->crowned
                         : !lost_to_unknown && surely_faster(time_of(kernel), time_of(fastest_)));
  if (!wins) return;
  fastest_ = kernel;
  promotions_.push_back({kernel, evidence.when});
}

void Standings::apply_export(const Evidence& evidence) {
  // The kernels of one export share a time, and replace what the folder held.
  Export& held = exports_[evidence.note];
  if (held.when != evidence.when) held = {evidence.when};
  held.kernels.insert(evidence.kernel);
  if (evidence.version == version_) served_[evidence.kernel] = evidence.source;
}

void Standings::undo_rejection(const Evidence& undo) {
  const auto rejection = rejections_.extract(undo.source);
  if (!rejection) return;
  ++revision_;
  if (!promotions_.empty() && stands_confirmed(promotions_.back().kernel)) {
    fastest_ = promotions_.back().kernel;
    // A kernel that was promoted meanwhile never had to beat the restored ones.
    if (promotions_.back().when <= rejection.mapped().when) return;
  }
  for (const auto& [kernel, evidence] : confirmations_) {
    if (evidence.source != undo.source || !stands_confirmed(kernel)) continue;
    if (!fastest_.empty() && time_of(kernel).value >= time_of(fastest_).value) continue;
    fastest_ = kernel;
    promotions_.push_back({kernel, undo.when});
  }
}

/// If the fastest kernel no longer stands, the best confirmed time takes its place.
void Standings::choose_fastest() {
  ++revision_;
  if (stands_confirmed(fastest_)) return;
  fastest_.clear();
  for (const auto& [kernel, evidence] : confirmations_) {
    if (!stands_confirmed(kernel)) continue;
    if (fastest_.empty() || time_of(kernel).value < time_of(fastest_).value) fastest_ = kernel;
  }
}

const Interval& Standings::time_of(const Id& kernel) const {
  return confirmations_.at(kernel).confirmation->time_ms;
}

const Evidence* Standings::objector(const Id& kernel, const Id& source) const {
  if (const Evidence* own = entry_in(failures_, kernel)) return own;
  const Ban* ban = entry_in(bans_, source);
  if (ban != nullptr && (ban->total || !confirmations_.contains(kernel))) {
    return &failures_.at(ban->kernel);
  }
  return entry_in(rejections_, source);
}

std::optional<Judgement> Standings::objection(const Id& kernel, const Id& source) const {
  const Evidence* evidence = objector(kernel, source);
  if (evidence == nullptr) return std::nullopt;
  if (evidence->purpose == Purpose::reject) {
    return rejection(Verdict::forbidden, "rejected by the user" +
                                             (evidence->note.empty() ? "" : ": " + evidence->note));
  }
  Judgement judgement = *evidence->outcome();
  if (evidence->kernel != kernel) {
    judgement.reason.insert(0, "its source failed at other knob values: ");
    judgement.code_hash.clear();
  }
  return judgement;
}

const Evidence* Standings::confirmed(const Id& kernel) const {
  const Evidence* evidence = entry_in(confirmations_, kernel);
  return evidence != nullptr && objector(kernel, evidence->source) == nullptr ? evidence : nullptr;
}

std::optional<Confirmation> Standings::confirmation(const Id& kernel) const {
  const Evidence* latest = entry_in(failures_, kernel);
  if (latest == nullptr || latest->purpose != Purpose::confirm || latest->context != context_) {
    latest = entry_in(confirmations_, kernel);
  }
  return latest != nullptr ? latest->confirmation : std::nullopt;
}

std::vector<Id> Standings::case_champions() const {
  const Id overall = champion();
  if (overall.empty()) return {};
  const std::vector<CaseFigures>& to_beat = confirmations_.at(overall).confirmation->cases;
  std::vector<Id> best(to_beat.size());
  if (overall == pinned_ || best.size() < 2) return best;

  std::vector<double> best_gain(best.size());
  for (const auto& [kernel, evidence] : confirmations_) {
    const std::vector<CaseFigures>& cases = evidence.confirmation->cases;
    if (kernel == overall || cases.size() != best.size() || !stands_confirmed(kernel)) continue;
    if (!evidence.confirmation->wins_anything()) continue;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const bool paired = evidence.rival == overall && cases[i].gain;
      const bool wins =
          paired ? cases[i].wins : surely_faster(cases[i].time_ms, to_beat[i].time_ms);
      const double gain =
          paired ? cases[i].gain->value : to_beat[i].time_ms.value / cases[i].time_ms.value;
      if (!wins || gain <= best_gain[i]) continue;
      best[i] = kernel;
      best_gain[i] = gain;
    }
  }
  return best;
}

bool Standings::outdated(const Id& kernel, const Validation& validation) const {
  const Evidence* evidence = confirmed(kernel);
  return evidence != nullptr &&
         (evidence->judge_version != judge_version || evidence->library_changed() ||
          evidence->baseline_version != baseline_version(validation));
}

std::vector<Id> Standings::due_for_confirmation(const Validation& validation) const {
  std::vector<Id> champions = case_champions();
  champions.insert(champions.begin(), {champion(), fastest_});
  std::vector<Id> due;
  for (const Id& kernel : champions) {
    const Evidence* evidence = confirmed(kernel);
    if (evidence == nullptr || std::ranges::count(due, kernel) > 0) continue;
    if (outdated(kernel, validation) || !evidence->confirmation->wins_anything())
      due.push_back(kernel);
  }
  if (!pinned_.empty() && !confirmations_.contains(pinned_)) due.push_back(pinned_);
  return due;
}

PassedTests Standings::passed(const Id& kernel) const {
  const PassedTests* passed = entry_in(passed_, kernel);
  return passed != nullptr ? *passed : PassedTests{};
}

std::vector<Withdrawal> Standings::withdrawals() const {
  std::vector<Withdrawal> found;
  for (const auto& [kernel, source] : served_) {
    const Evidence* cause = objector(kernel, source);
    if (cause == nullptr) continue;
    found.push_back({kernel, cause->when, cause->purpose, *objection(kernel, source)});
    for (const auto& [folder, held] : exports_) {
      if (held.kernels.contains(kernel)) found.back().folders.push_back(folder);
    }
  }
  std::ranges::stable_sort(found, {}, &Withdrawal::when);
  return found;
}

}  // namespace kevo
