// The tools by which an agent hands in a kernel, and learns what became of it.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/tools/kernels.hpp"
#include "daemon/tools/wording.hpp"
#include "evo/search/history.hpp"
#include "evo/search/parameters.hpp"

namespace kevo::tools {
namespace {

constexpr std::int64_t max_lesson_bytes = 4000;

/// A repeat of known machine code is confirmed as the kernel that had it first.
Id contestant(const Call& call, const Id& kernel) {
  const Id twin = call.verdict(kernel).value_or(Judgement{}).duplicate_of;
  return twin.empty() ? kernel : twin;
}

bool deserves_confirmation(const Call& call, const Id& kernel) {
  const double time_ms = call.time_ms(kernel);
  const auto standings = call.store().standings(call.problem);
  if (time_ms <= 0) return false;
  if (std::ranges::count(call.store().search().contenders(call.problem), kernel) > 0) return true;
  // The search names none before the reference is judged, and only one variant of a source.
  return standings->confirmed(kernel) == nullptr &&
         (standings->fastest().empty() ||
          time_ms * search_parameters.overall_lead < call.time_ms(standings->fastest()));
}

std::string standing_text(const Call& call, const Kernel& kernel) {
  if (call.time_ms(kernel.id) <= 0) return verdict_text(call, kernel);
  const Id id = contestant(call, kernel.id);
  const auto standings = call.store().standings(call.problem);
  const std::string name =
      kernel_name(kernel.id, kernel.candidate) +
      (id == kernel.id ? "" : ", which has the machine code of " + short_id(id) + ",");
  const Id champion = standings->champion();
  std::string place;
  if (champion == id) {
    place = "is the champion";
  } else if (std::ranges::count(standings->case_champions(), id) > 0) {
    place = "is the champion of some cases. Overall that is " + short_id(champion);
  } else if (deserves_confirmation(call, id)) {
    place = "may win, and waits for the search to confirm it";
  } else {
    place = fmt::format("is right, but not the champion. That is {}, which was screened at {}",
                        short_id(champion), time_text(call.time_ms(champion)));
  }
  return fmt::format("{} {}. Its screening took {}.\n{}", name, place, time_text(call.time_ms(id)),
                     confirmation_text(call, id));
}

void settle_standing(Call& call, const Kernel& kernel) {
  const Id id = contestant(call, kernel.id);
  const bool is_left_to_search = !call.by.prompt.empty();
  const int confirmations = call.store().standings(call.problem)->passed(id).confirmations;
  if (!is_left_to_search && deserves_confirmation(call, id))
    call.progress("confirming " + short_id(id));
  const auto ready = [&call, id, is_left_to_search, confirmations] {
    if (is_left_to_search || !deserves_confirmation(call, id) ||
        call.store().standings(call.problem)->passed(id).confirmations > confirmations) {
      return true;
    }
    if (call.device_ready())
      call.scheduler().queue().hurry_confirmation(call.archive().kernel(id).value());
    return false;
  };
  call.wait_until(ready, [&call, kernel] { call.answer(standing_text(call, kernel)); });
}

/// An archived kernel never changes, so an idea that is named late points to the kernel instead.
std::optional<Idea> submitted_idea(const Call& call, const Kernel& kernel) {
  if (!call.by.idea.empty()) return call.archive().idea(call.by.idea);
  if (!call.arguments.has("idea") && !kernel.idea.empty()) return call.archive().idea(kernel.idea);
  const std::string text = call.arguments.get("idea", call.arguments.text("learned"));
  if (text.empty()) return std::nullopt;
  Idea idea = agents_idea(call, text, kernel.parents.empty() ? Id() : kernel.parents[0]);
  if (idea.id == kernel.idea || idea.attempts > 0) return idea;
  if (!call.verdict(kernel.id)) return std::nullopt;
  const double time_ms = call.time_ms(kernel.id);
  const double before_ms = idea.parent_kernel.empty() ? call.added().record.validation.baseline_ms
                                                      : call.time_ms(idea.parent_kernel);
  idea.attempts = 1;
  idea.failures = time_ms > 0 ? 0 : 1;
  if (time_ms > 0) idea.best_kernel = kernel.id;
  if (time_ms > 0 && before_ms > 0) idea.gain = before_ms / time_ms;
  return idea;
}

void keep_idea(const Call& call, const Kernel& kernel) {
  std::optional<Idea> idea = submitted_idea(call, kernel);
  if (!idea) return;
  add_lesson(*idea, call.arguments.text("learned"));
  call.store().enqueue({.ideas = {*idea}});
}

void submit_kernel(Call& call) {
  const Kernel kernel = take_kernel(call);
  keep_idea(call, kernel);  // now, in case the device is absent
  compile_if_no_device(call, kernel.candidate, gpu::Product::kernel);
  call.progress("judging " + short_id(kernel.id));
  when_screened(call, {kernel.id}, [&call, kernel] {
    if (kernel.idea.empty() || call.arguments.has("idea")) keep_idea(call, kernel);
    settle_standing(call, kernel);
  });
}

void ask_standing(Call& call) {
  const Kernel kernel = take_kernel(call);
  when_screened(call, {kernel.id}, [&call, kernel] { settle_standing(call, kernel); });
}

}  // namespace

std::vector<Tool> submitting_tools() {
  return {{"submit",
           "Hands in your best kernel, with what you learned. If it may beat the champion, it is "
           "confirmed on new inputs and raced, which can take a minute.",
           kernel_parameters(
               {{"learned", Kind::text, "What worked, what did not, and why, in under 80 words.",
                 false, 0, max_lesson_bytes}}),
           submit_kernel},
          {"standing",
           "Tells whether a kernel is the champion. If a confirmation is due or under way, waits "
           "for it.",
           {kernel_id_parameter()},
           ask_standing}};
}

}  // namespace kevo::tools
