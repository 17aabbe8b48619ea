#include "gpu/judge/repeated_calls.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kevo::gpu {
namespace {

/// The first fills whatever the export keeps between calls. A leak grows in each of the others.
constexpr int repeat_passes = 4;
constexpr double repeat_seconds = 0.2;
constexpr int max_repeats_in_pass = 2500;
constexpr std::string_view repeat_context =
    "when its export is called many times from two threads, ";

/// The smallest shape, and then the first and the largest that are timed. So a buffer that takes
/// its size from the first call proves too small.
std::vector<InputSet> shapes_to_repeat(const Problem& problem, std::uint64_t seed) {
  const auto bytes = [&](const InputSet& each) {
    return Operands::bytes_for(problem, each.values.dims, false);
  };
  const std::vector<InputSet> timed = timed_sets(problem, seed);
  std::vector<InputSet> plain = timed;
  std::ranges::copy_if(confirmation_sets(problem, seed), std::back_inserter(plain),
                       &InputSet::is_plain);
  std::vector<InputSet> shapes;
  for (const InputSet& each :
       {std::ranges::min(plain, {}, bytes), timed.front(), std::ranges::max(timed, {}, bytes)}) {
    if (shapes.empty() || shapes.back().values.dims != each.values.dims) shapes.push_back(each);
  }
  return shapes;
}

void refuse_growth(const std::vector<ExportUsage>& after_pass, std::int64_t ExportUsage::* bytes) {
  if (std::ranges::adjacent_find(after_pass, std::ranges::greater_equal(), bytes) !=
      after_pass.end()) {
    return;
  }
  throw Fault(Verdict::forbidden,
              fmt::format("its memory keeps growing, by {} bytes in {} calls. Free what a call "
                          "allocates",
                          after_pass.back().*bytes - after_pass.front().*bytes,
                          after_pass.back().calls - after_pass.front().calls));
}

/// Returns the number of calls.
std::int64_t repeat_calls(Verifier& verifier, ExportThreads threads,
                          const std::vector<InputSet>& shapes, const RepeatLimits& repeats) {
  ProgramUnderTest exported{std::move(threads.program)};
  std::vector<ExportUsage> after_pass;
  for (int pass = 0; pass < repeat_passes; ++pass) {
    for (const InputSet& shape : shapes) {
      // Each thread finds other values at the same addresses than in the pass before.
      std::vector<InputSet> pair = batch_of(shape, 2);
      if (pass % 2 == 1) std::swap(pair[0], pair[1]);
      verifier.verify_together(exported, pair);
      const Deadline deadline = seconds_from_now(repeats.seconds);
      const std::int64_t enough = threads.usage().calls + repeats.calls;
      do {
        verifier.verify_together(exported, pair);
      } while (Clock::now() < deadline && threads.usage().calls < enough);
    }
    after_pass.push_back(threads.usage());
  }
  refuse_growth(after_pass, &ExportUsage::heap_bytes);
  refuse_growth(after_pass, &ExportUsage::touched_bytes);
  return after_pass.back().calls;
}

}  // namespace

Check check_repeated_calls(Device& device, Verifier& verifier, const Binary& library,
                           const WorkerLimits& limits, std::uint64_t seed) {
  const std::vector<InputSet> shapes = shapes_to_repeat(verifier.problem(), seed);
  RepeatLimits repeats{
      .calls = max_repeats_in_pass,
      .seconds = repeat_seconds / repeat_passes / static_cast<double>(shapes.size())};
  for (const InputSet& shape : shapes) {
    repeats.tensor_bytes = std::max(
        repeats.tensor_bytes, Operands::bytes_for(verifier.problem(), shape.values.dims, false));
  }
  try {
    const std::int64_t calls = repeat_calls(
        verifier, device.start_export_threads(library, repeats, limits), shapes, repeats);
    return {repeated_calls_check, CheckOutcome::passed, fmt::format("{} calls", calls)};
  } catch (const DeviceNotShared& error) {
    return {repeated_calls_check, CheckOutcome::not_checked, error.what()};
  } catch (Rejected& rejected) {
    Judgement& judgement = rejected.judgement;
    judgement.reason.insert(0, repeat_context);
    if (!judgement.feedback.empty()) judgement.feedback.insert(0, repeat_context);
    throw;
  } catch (const Fault& fault) {
    throw Fault(fault.verdict(), fmt::format("{}{}", repeat_context, fault.what()));
  }
}

}  // namespace kevo::gpu
