#include "store/bundle/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "store/links.hpp"

namespace kevo {
namespace {

constexpr int records_in_a_step = 200;

}  // namespace

Merge::Merge(const Bundle& bundle, const BundledProblem& problem, ProblemRecord here,
             MergeSettings settings)
    : bundle_(bundle), problem_(problem), here_(std::move(here)), settings_(std::move(settings)) {
  choose_records();
  rank_kernels();
}

bool Merge::fits(const BundledKernel& bundled) const {
  const Environment& environment = here_.validation.environment;
  return problem_.target == environment.target &&
         (settings_.any_architecture || bundled.architecture.empty() ||
          bundled.architecture == environment.architecture);
}

/// A kernel that does not fit still comes as the ancestor of one that does.
void Merge::choose_records() {
  const bool all_fit = std::ranges::all_of(problem_.records, [&](const BundledRecord& record) {
    const auto* bundled = std::get_if<BundledKernel>(&record);
    return bundled == nullptr || fits(*bundled);
  });
  std::set<Id> needed;
  for (auto record = problem_.records.rbegin(); record != problem_.records.rend(); ++record) {
    const auto* bundled = std::get_if<BundledKernel>(&*record);
    const bool wanted = bundled != nullptr ? fits(*bundled) : all_fit;
    if (!wanted && bundled != nullptr && bundled->kernel.origin != Origin::reference) {
      ++tally_.left_out[bundled->architecture];
    }
    if (!wanted && !needed.contains(record_id(*record))) continue;
    remaining_.push_back(&*record);
    if (!all_fit) std::ranges::copy(links_of(*record), std::inserter(needed, needed.end()));
  }
}

/// The champion, the timed by their times, the unjudged, and last the rejected.
void Merge::rank_kernels() {
  std::vector<std::tuple<bool, bool, bool, double, Id>> order;
  for (const BundledRecord* record : remaining_) {
    const auto* bundled = std::get_if<BundledKernel>(record);
    if (bundled == nullptr || !fits(*bundled) || bundled->kernel.origin == Origin::reference) {
      continue;
    }
    const Id& id = bundled->kernel.id;
    order.emplace_back(!problem_.champion || problem_.champion->kernel != id, !bundled->time_ms,
                       bundled->verdict.has_value(), bundled->time_ms.value_or(0), id);
  }
  std::ranges::sort(order);
  for (const auto& place : order) ranks_.emplace(std::get<Id>(place), ranks_.size());
}

bool Merge::step(Archive& archive) {
  Batch batch(archive);
  for (int count = 0; count < records_in_a_step && !remaining_.empty(); ++count) {
    BundledRecord record = *remaining_.back();
    remaining_.pop_back();
    visit_links(record, [&](Id& link) {
      if (returned_.contains(link)) link = returned_[link];
    });
    std::visit([&](auto& each) { take(std::move(each), archive, batch); }, record);
  }
  batch.commit();
  return !remaining_.empty();
}

void Merge::take(BundledKernel bundled, const Archive& archive, Batch& batch) {
  Kernel& kernel = bundled.kernel;
  kernel.candidate.source = bundle_.texts.at(kernel.candidate.source);
  if (batch.load_kernel(kernel, settings_.label)) ++tally_.kernels;
  if (!ranks_.contains(kernel.id) || archive.standing(here_.context, kernel.id)) return;
  batch.await_judge(kernel, ranks_[kernel.id]);
  ++tally_.to_judge;
}

void Merge::take(Idea idea, const Archive& archive, Batch& batch) {
  const auto own = archive.idea(mixed_id(idea.id, idea.problem, idea.created));
  if (own && own->created == idea.created && own->problem == idea.problem) {
    returned_[idea.id] = own->id;
    return;
  }
  if (archive.idea(idea.id)) return;
  idea.attempts = idea.failures = 0;
  idea.passed.clear();
  idea.gain.reset();
  idea.best_kernel.clear();
  batch.load_idea(idea, settings_.label);
  ++tally_.ideas;
}

void Merge::take(BundledPrompt bundled, const Archive& archive, Batch& batch) {
  Prompt& prompt = bundled.prompt;
  const auto own = archive.prompt(mixed_id(prompt.id, prompt.problem, prompt.created));
  if (own && own->created == prompt.created && own->problem == prompt.problem) {
    returned_[prompt.id] = own->id;
    return;
  }
  if (archive.prompt(prompt.id)) return;
  prompt.stable = bundle_.texts.at(prompt.stable);
  prompt.request = bundle_.texts.at(prompt.request);
  std::vector<Reply>& replies = bundled.turns;
  if (bundled.reply) {
    bundled.reply->text = bundle_.texts.at(bundled.reply->text);
    replies.push_back(*bundled.reply);
  }
  for (Reply& reply : replies) reply.prompt = prompt.id;
  tally_.replies += std::ssize(replies);
  batch.load_prompt(prompt, replies, settings_.label);
}

std::vector<std::string> Merge::notes() const {
  std::vector<std::string> notes;
  notes.reserve(tally_.left_out.size());
  for (const auto& [architecture, count] : tally_.left_out) {
    notes.push_back(fmt::format(
        "{} has {} for {}, left out because this device is {}; `kevo merge --any-architecture` "
        "tries such kernels",
        settings_.label, count == 1 ? "1 kernel" : fmt::format("{} kernels", count),
        architecture.empty() ? std::string(name_of(problem_.target)) : architecture,
        here_.validation.environment.architecture));
  }
  return notes;
}

}  // namespace kevo
