// The tools that compile or run one source.
#include <fmt/format.h>

#include "daemon/protocol/format.hpp"
#include "daemon/tools/kernels.hpp"
#include "daemon/tools/listing.hpp"
#include "daemon/tools/profile_report.hpp"
#include "daemon/tools/wording.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

using gpu::Product;

constexpr std::size_t max_report_bytes = 2500;
constexpr std::size_t max_printed_bytes = 8000;

Task answering(Call& call, std::string text) {
  return [&call, text = std::move(text)] { call.answer(text); };
}

gpu::Compiled compile_in_context(Evaluator& evaluator, const AddedProblem& added,
                                 const Candidate& candidate, Product product) {
  return evaluator.compile_as(*added.problem, candidate, product,
                              added.record.validation.environment.architecture);
}

std::size_t chosen_case(const Call& call) {
  const auto index = static_cast<std::size_t>(call.arguments.integer("case", 0));
  const std::size_t cases = call.added().problem->cases.size();
  if (index >= cases)
    throw Error(fmt::format("`case` counts from 0, and may be {} at most", cases - 1));
  return index;
}

void on_device(Call& call, std::function<Task(Evaluator&, const AddedProblem&)> work) {
  call.wait_until([&call] { return call.device_ready(); },
                  [&call, work = std::move(work)] { call.off_loop(work); });
}

std::string compiler_text(const gpu::Compiled& built) {
  std::string text;
  for (const std::string& part :
       {shortened(built.report, max_report_bytes), built.binary.resources.compiler_notes}) {
    if (!part.empty()) text += part + '\n';
  }
  return text;
}

void compile_kernel(Call& call) {
  const Arguments& given = call.arguments;
  ListingFilter filter{.words = given.text("filter"), .page = given.integer("page", 1)};
  filter.first_line = given.integer("first_line", filter.first_line);
  filter.last_line = given.integer("last_line", filter.last_line);
  const bool listed = given.get("assembly", given.has("filter") || given.has("first_line") ||
                                                given.has("last_line") || given.has("page"));
  const Kernel kernel = take_kernel(call, Screening::not_wanted);
  const std::string name = kernel_name(kernel.id, kernel.candidate);
  call.progress("compiling " + short_id(kernel.id));
  call.off_loop([&call, kernel, name, listed, filter](Evaluator& evaluator,
                                                      const AddedProblem& added) {
    const gpu::Compiled built = compile_in_context(evaluator, added, kernel.candidate,
                                                   listed ? Product::listed : Product::inspected);
    if (built.rejection) {
      return Task([&call, kernel, text = failure_text(name, *built.rejection)] {
        queue_kernels(call, {kernel}, Purpose::submit);  // that verdict costs the device nothing
        call.answer(text);
      });
    }
    std::string text =
        fmt::format("{} compiles for {}.\n{}", name,
                    added.record.validation.environment.architecture, compiler_text(built));
    if (listed)
      text += built.assembly.empty() ? no_disassembler : listing_page(built.assembly, filter);
    return answering(call, text);
  });
}

/// Throws Error for the judge's own failure.
std::string timing_of_case(Evaluator& evaluator, const Problem& problem, const Kernel& kernel,
                           const gpu::Compiled& built, std::size_t index) {
  const Judgement judgement = evaluator.measure(problem, {built.rejection, built.binary},
                                                {.only_case = static_cast<int>(index)});
  if (judgement.verdict == Verdict::evaluator_error)
    throw Error("the judge itself failed: " + judgement.reason);
  const std::string name = kernel_name(kernel.id, kernel.candidate);
  if (!judgement.measurement) return failure_text(name, judgement);
  return fmt::format(
      "{}: {} at case {}, and right on its normal inputs. Hard inputs were not tried.\n{}\n", name,
      time_text(judgement.measurement->time_ms), index, judgement.measurement->digest);
}

void evaluate_kernel(Call& call) {
  const std::size_t index = chosen_case(call);
  const bool is_quick = call.arguments.get<std::string>(
                            "stage", call.arguments.has("case") ? "quick" : "") == "quick";
  const Kernel kernel = take_kernel(call);
  compile_if_no_device(call, kernel.candidate, Product::kernel);
  call.progress("judging " + short_id(kernel.id));
  if (!is_quick) {
    return when_screened(call, {kernel.id},
                         [&call, kernel] { call.answer(verdict_text(call, kernel)); });
  }
  on_device(call, [&call, kernel, index](Evaluator& evaluator, const AddedProblem& added) {
    const gpu::Compiled built =
        compile_in_context(evaluator, added, kernel.candidate, Product::kernel);
    return answering(call, timing_of_case(evaluator, *added.problem, kernel, built, index));
  });
}

std::string profile_text(Evaluator& evaluator, const AddedProblem& added, const Kernel& kernel,
                         std::size_t index, std::optional<std::size_t> launch) {
  const Problem& problem = *added.problem;
  const bool on_gpu = problem.target == Target::cuda;
  const std::string name = kernel_name(kernel.id, kernel.candidate);
  const gpu::Compiled built = compile_in_context(evaluator, added, kernel.candidate,
                                                 on_gpu ? Product::listed : Product::inspected);
  if (built.rejection) return failure_text(name, *built.rejection);
  const gpu::ToolOutput pages = on_gpu
                                    ? evaluator.profile(problem, built.binary, index)
                                    : gpu::ToolOutput{.trouble = "kevo samples nothing on a CPU"};
  if (pages.trouble.empty()) {
    return fmt::format("{} at case {}. Times under the profiler differ from the judge's.\n{}", name,
                       index,
                       profile_report(pages, built.assembly, kernel.candidate.source, launch));
  }
  return fmt::format("There are no counters: {}. This comes from the clock and the compiler.\n{}{}",
                     pages.trouble, timing_of_case(evaluator, problem, kernel, built, index),
                     shortened(built.report, max_report_bytes));
}

void profile_kernel(Call& call) {
  const std::size_t index = chosen_case(call);
  std::optional<std::size_t> launch;
  if (call.arguments.has("launch"))
    launch = static_cast<std::size_t>(call.arguments.integer("launch", 0));
  const Kernel kernel = take_kernel(call);
  compile_if_no_device(call, kernel.candidate, Product::kernel);
  call.progress("judging " + short_id(kernel.id));
  when_screened(call, {kernel.id}, [&call, kernel, index, launch] {
    if (call.time_ms(kernel.id) <= 0) return call.answer(verdict_text(call, kernel));
    call.progress("profiling " + short_id(kernel.id));
    const std::string screened =
        fmt::format("Its screening took {}. ", time_text(call.time_ms(kernel.id)));
    on_device(call, [&call, kernel, index, launch, screened](Evaluator& evaluator,
                                                             const AddedProblem& added) {
      return answering(call, screened + profile_text(evaluator, added, kernel, index, launch));
    });
  });
}

void run_experiment(Call& call) {
  const std::size_t index = chosen_case(call);
  const Candidate candidate = described_candidate(call);
  compile_if_no_device(call, candidate, Product::experiment);
  call.progress("running the experiment");
  on_device(call, [&call, candidate, index](Evaluator& evaluator, const AddedProblem& added) {
    const gpu::Compiled built =
        compile_in_context(evaluator, added, candidate, Product::experiment);
    if (built.rejection) return answering(call, failure_text("The experiment", *built.rejection));
    const gpu::ToolOutput output = evaluator.experiment(*added.problem, built.binary, index);
    return answering(
        call, fmt::format("The experiment {}. It printed{}",
                          output.trouble.empty() ? "ran" : "failed: " + output.trouble,
                          output.text.empty() ? " nothing."
                                              : ":\n" + shortened(output.text, max_printed_bytes)));
  });
}

}  // namespace

std::vector<Tool> running_tools() {
  const Parameter which_case{
      "case", Kind::integer, "One of the problem's cases, counted from 0.", false, 0, 999};
  Parameters of_experiment = source_parameters();
  of_experiment.push_back(which_case);
  return {
      {"compile",
       "Compiles a kernel, with no device. Gives its id, and errors or the compiler's notes, for "
       "CUDA with registers and spills; on request also its assembly. `evaluate` compiles too.",
       kernel_parameters({{"assembly", Kind::flag, "Show a page of its assembly."},
                          {"filter", Kind::text,
                           "Only instructions that hold one of these words, such as `LDG,STG`."},
                          {"first_line", Kind::integer,
                           "Only instructions from this line of the source on.", false, 1, 100'000},
                          {"last_line", Kind::integer, "And up to this one.", false, 1, 100'000},
                          {"page", Kind::integer, "The page of assembly.", false, 1, 100'000}}),
       compile_kernel},
      {"evaluate",
       "Compiles, verifies and times a kernel. Gives its id and verdict, and its time and likely "
       "bottleneck or what is wrong.",
       kernel_parameters(
           {{"stage",
             Kind::text,
             "`screen`, the default, tries hard inputs too, at every case. `quick` tries "
             "only the normal inputs of `case`.",
             false,
             0,
             10,
             {"screen", "quick"}},
            which_case}),
       evaluate_kernel},
      {"profile",
       "Evaluates a kernel and, if it is right, gives Nsight Compute's sections, advice and stalls "
       "by "
       "source line. On a CPU it gives only the time of a case and the vectoriser's report.",
       kernel_parameters({which_case,
                          {"launch", Kind::integer,
                           "Which of its launches; by default the longest.", false, 0, 7}}),
       profile_kernel},
      {"experiment",
       "Runs a program once on the device, and gives what it prints with printf. It is written "
       "like a "
       "kernel and gets random inputs in Args, but is not verified, timed or kept. Use it to test "
       "an "
       "instruction or a layout, or with `kernel` and `edits` to print from inside a kernel.",
       of_experiment, run_experiment}};
}

}  // namespace kevo::tools
