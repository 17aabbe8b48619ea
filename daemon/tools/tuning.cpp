// The tool that tunes a kernel's knobs while its agent waits.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/tools/kernels.hpp"
#include "daemon/tools/wording.hpp"
#include "evo/tuning/tuner.hpp"

namespace kevo::tools {
namespace {

/// Judged side by side. The same on every machine, so that a call that is made again draws the
/// same settings, and finds their verdicts.
constexpr std::size_t settings_at_once = 8;
constexpr std::int64_t default_trials = 16;
constexpr std::size_t max_listed_settings = 8;

struct Sweep {
  Kernel base;
  Tuner tuner;
  Random random;
  std::size_t trials = 0;
  std::vector<Kernel> tried;  ///< The base first.
};

void report_sweep(Call& call, const Sweep& sweep) {
  std::vector<std::pair<double, const Kernel*>> right;
  std::string failure;
  for (const Kernel& kernel : sweep.tried) {
    const Judgement judgement = call.verdict(kernel.id).value_or(Judgement{});
    if (judgement.measurement) {
      right.emplace_back(judgement.measurement->time_ms, &kernel);
    } else if (failure.empty() || judgement.verdict != Verdict::compile_error) {
      failure =
          fmt::format("One that failed is {}: {}. {}\n", kernel_name(kernel.id, kernel.candidate),
                      name_of(judgement.verdict), first_error(judgement.feedback, 300));
    }
  }
  std::ranges::stable_sort(right, {}, [](const auto& one) { return one.first; });
  std::string text =
      fmt::format("Tried {} of {:.0f}, of which {} failed. The fastest in their screenings:\n",
                  counted(std::ssize(sweep.tried), "setting"), KnobSpace(sweep.tuner.knobs).size(),
                  sweep.tried.size() - right.size());
  for (std::size_t i = 0; i < std::min(right.size(), max_listed_settings); ++i) {
    text += fmt::format("- {}: {}\n", kernel_name(right[i].second->id, right[i].second->candidate),
                        time_text(right[i].first));
  }
  if (!right.empty()) call.kernel = right[0].second->id;
  call.answer(fmt::format("{}The kernel that you named takes {}.\n{}", text,
                          time_text(call.time_ms(sweep.base.id)), failure));
}

void continue_sweep(Call& call, const std::shared_ptr<Sweep>& sweep) {
  for (const Kernel& kernel : sweep->tried) {
    const double time_ms = call.time_ms(kernel.id);
    sweep->tuner.record(kernel.candidate.knobs,
                        time_ms > 0 ? std::optional(time_ms) : std::nullopt);
  }
  std::vector<Kernel> batch;
  std::vector<Id> ids;
  while (batch.size() < settings_at_once && sweep->tried.size() <= sweep->trials) {
    std::optional<KnobValues> values = sweep->tuner.next(sweep->random);
    if (!values) break;
    batch.push_back(make_variant(sweep->base, std::move(*values), wall_time()));
    ids.push_back(batch.back().id);
    sweep->tried.push_back(batch.back());
  }
  if (batch.empty()) return report_sweep(call, *sweep);
  call.progress(
      fmt::format("tuning {}: up to setting {}", short_id(sweep->base.id), sweep->tried.size()));
  queue_kernels(call, batch, Purpose::tune);
  when_screened(call, ids, [&call, sweep] { continue_sweep(call, sweep); });
}

void tune_kernel(Call& call) {
  const Kernel base = take_kernel(call);
  const std::vector<Knob> knobs = parse_knobs(base.candidate.source);
  if (knobs.empty()) throw Error("it has no knobs. Declare one as `// knob NAME: 1, 2, 4`");
  compile_if_no_device(call, base.candidate, gpu::Product::kernel);
  const auto trials = static_cast<std::size_t>(call.arguments.integer("trials", default_trials));
  const auto sweep = std::make_shared<Sweep>(
      Sweep{.base = base, .tuner = {.knobs = knobs}, .trials = trials, .tried = {base}});
  when_screened(call, {base.id}, [&call, sweep] {
    if (call.time_ms(sweep->base.id) <= 0) return call.answer(verdict_text(call, sweep->base));
    continue_sweep(call, sweep);
  });
}

}  // namespace

std::vector<Tool> tuning_tools() {
  return {
      {"tune",
       "Searches the knob settings of a kernel that is right, and gives the fastest with their "
       "ids. A call with more trials goes on from those already made.",
       {kernel_id_parameter(),
        {"trials", Kind::integer, "How many other settings to try; 16 by default.", false, 1, 96}},
       tune_kernel}};
}

}  // namespace kevo::tools
