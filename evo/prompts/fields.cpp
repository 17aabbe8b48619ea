#include "evo/prompts/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/prompts/listings.hpp"
#include "evo/types/headers.hpp"
#include "evo/types/signature.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t max_listed_idea_length = 420;
constexpr std::size_t max_listed_lesson_length = 2000;
constexpr std::size_t max_feedback_length = 8000;
constexpr std::size_t max_quoted_reply_length = 40'000;

std::string flag(bool set) {
  return set ? "yes" : "";
}

std::string milliseconds(double time_ms) {
  return time_ms > 0 ? fmt::format("{:.4g} ms", time_ms) : "";
}

std::string times_of(const Measurement& measurement) {
  std::string mean = milliseconds(measurement.time_ms);
  if (measurement.case_times_ms.size() < 2) return mean;
  return fmt::format("{} (case by case, {:.4g} ms)", mean,
                     fmt::join(measurement.case_times_ms, ", "));
}

std::string one_line(std::string_view text, std::size_t limit) {
  return shortened(replace_all(std::string(text), "\n", " "), limit);
}

std::string device_facts(const Environment& where) {
  std::string text =
      fmt::format("{} ({}), compiler {}.", where.device, where.architecture, where.compiler);
  const auto add = [&](double amount, std::string_view what) {
    if (amount > 0) text += fmt::format("\n- {:.4g} {}", amount, what);
  };
  if (!where.features.empty()) text += "\n- instruction sets: " + where.features;
  if (where.target == Target::cuda) add(where.multiprocessors, "multiprocessors (SMs)");
  add(static_cast<double>(where.shared_bytes_per_block) / 1024,
      "KiB of shared memory at most for a block");
  add(static_cast<double>(where.l2_bytes) / (1024 * 1024), "MiB of L2 cache");
  add(where.ceilings.bytes / 1e9, "GB/s measured in a large copy, reads and writes together");
  add(where.ceilings.fp32_flops / 1e12, "TFLOP/s measured in fp32 multiply-adds");
  add(where.ceilings.fp64_flops / 1e12, "TFLOP/s measured in fp64");
  add(where.ceilings.matrix_flops / 1e12,
      "TFLOP/s measured in fp16 on the tensor cores (tf32 runs at half of that)");
  return text;
}

/// "- N=8 alpha=2"
std::string case_item(const Problem& problem, const Case& each) {
  std::string text = "-";
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic()) text += fmt::format(" {}={}", dim.name, each.dims.at(dim.name));
  }
  for (const auto& [name, value] : each.scalars) text += fmt::format(" {}={}", name, value);
  return text;
}

/// Empty when there is one cold case of fixed dims, which the signature already shows.
std::string timed_cases(const Problem& problem) {
  const bool varies =
      !problem.scalars.empty() || std::ranges::any_of(problem.dims, &Dim::is_dynamic);
  const bool warm = std::ranges::count(problem.cases, CacheState::warm, &Case::cache) != 0;
  if (!varies && !warm && problem.cases.size() < 2) return "";
  std::string text;
  for (const Case& each : problem.cases) {
    text += fmt::format("{} (weight {}, {} cache)\n", case_item(problem, each), each.weight,
                        name_of(each.cache));
  }
  for (const Case& each : problem.untimed_cases)
    text += case_item(problem, each) + " (verified, and not timed)\n";
  return std::string(trim(text));
}

std::string rules_list(const Rules& rules) {
  std::string text;
  if (rules.deterministic) {
    text +=
        "- The same inputs must give the same bits on every run. Add in a fixed order, and never "
        "with floating-point atomics.\n";
  }
  if (!rules.forbid.empty()) {
    text += fmt::format(
        "- Outside comments, the source may not have `##`, nor any of these, whole or as part "
        "of a name (`*` is any text): `{}`.\n",
        fmt::join(rules.forbid, "`, `"));
  }
  for (const std::string& note : rules.notes) text += fmt::format("- {}\n", trim(note));
  return std::string(trim(text));
}

std::string outcome_of(const Idea& idea) {
  if (idea.gain && *idea.gain > 1.02) return fmt::format("{:.3g} times as fast", *idea.gain);
  if (idea.gain && *idea.gain < 0.98) return fmt::format("{:.3g} times as slow", 1 / *idea.gain);
  if (idea.gain) return "no change";
  if (idea.attempts == 0) return "being tried";
  return idea.failures == idea.attempts ? "no implementation worked" : "no change";
}

std::string idea_list(const std::vector<Idea>& ideas, std::size_t max_count) {
  std::string text;
  for (std::size_t i = 0; i < std::min(max_count, ideas.size()); ++i) {
    text += fmt::format("- ({}) {}\n", outcome_of(ideas[i]),
                        one_line(ideas[i].text, max_listed_idea_length));
    if (ideas[i].learned.empty()) continue;
    text += fmt::format("  Learned: {}\n", one_line(ideas[i].learned, max_listed_lesson_length));
  }
  return std::string(trim(text));
}

std::string lesson_list(const PromptInputs& inputs, std::size_t max_count) {
  std::vector<Idea> ideas = inputs.tried;
  ideas.insert(ideas.end(), inputs.applied.begin(), inputs.applied.end());
  std::erase_if(ideas, [](const Idea& idea) { return idea.learned.empty(); });
  return idea_list(ideas, max_count);
}

void add_kernel(Fields& fields, const std::string& role, const MeasuredKernel& measured) {
  const Measurement measurement = measured.measurement.value_or(Measurement{});
  fields[role + "_source"] = trim(measured.kernel.candidate.source);
  fields[role + "_knobs"] = describe(measured.kernel.candidate.knobs);
  fields[role + "_time"] = times_of(measurement);
  fields[role + "_digest"] = trim(measurement.digest);
}

/// Each field lists the tensors of one kind, so that a prompt teaches only what the problem uses.
void add_tensor_kinds(Fields& fields, const Problem& problem) {
  const auto names_where = [&](const auto& holds) {
    std::vector<std::string> names;
    for (const auto* tensors : {&problem.inputs, &problem.outputs}) {
      for (const Tensor& tensor : *tensors) {
        if (holds(tensor)) names.push_back(fmt::format("`{}`", tensor.name));
      }
    }
    return fmt::format("{}", fmt::join(names, ", "));
  };
  fields["narrow"] =
      names_where([](const Tensor& t) { return is_floating(t.type) && size_of(t.type) < 4; });
  fields["strided"] = names_where([](const Tensor& t) { return !t.strides.empty(); });
  fields["aligned"] = names_where([](const Tensor& t) { return t.align != 0; });
  fields["in_place"] = names_where([](const Tensor& t) { return t.inout; });
  fields["constants"] = names_where([](const Tensor& t) { return t.constant; });
  fields["from_files"] = names_where([&](const Tensor& t) {
    const auto has_it = [&](const Case& each) { return each.files.contains(t.name); };
    return !t.file.empty() || std::ranges::any_of(problem.cases, has_it);
  });
}

}  // namespace

Fields problem_fields(const ProblemInfo& info) {
  const Problem& problem = info.problem;
  Fields fields{
      {"problem", problem.name},
      {"description", problem.description},
      {"rules", rules_list(problem.rules)},
      {"signature", std::string(trim(signature(problem)))},
      {"definition", definition_listing(problem)},
      {"defined_by_reference", flag(problem.has_reference())},
      {"defined_by_pytorch", flag(!problem.has_reference() && !problem.baseline_is_truth())},
      {"defined_by_baseline", flag(problem.baseline_is_truth())},
      {"inputs_source", inputs_listing(problem)},
      {"headers", headers_listing(problem)},
      {"scalars", flag(!problem.scalars.empty())},
      {"several_cases", flag(problem.cases.size() > 1)},
      {"dynamic_dims", flag(std::ranges::any_of(problem.dims, &Dim::is_dynamic))},
      {"only_cases", flag(problem.only_cases)},
      {"cases", timed_cases(problem)},
      {"precision", std::string(name_of(problem.precision))},
      {"declared_truth", flag(problem.truth == TruthKind::declared)},
      {"device", device_facts(info.validation.environment)},
      {"library", flag(compiles_library(info.validation.environment))},
      {"before_hopper", flag(info.validation.environment.architecture.starts_with("sm_8"))},
      {"architecture", info.validation.environment.architecture}};
  for (const char* name : names_of(Target{})) fields[name] = flag(name_of(problem.target) == name);
  for (const char* name : names_of(Precision{})) {
    fields[name] = flag(name_of(problem.precision) == name);
  }
  add_tensor_kinds(fields, problem);
  fields["baseline"] = info.validation.baseline;
  fields["baseline_time"] = milliseconds(info.validation.baseline_ms);
  return fields;
}

Fields input_fields(const PromptInputs& inputs, double baseline_ms, std::size_t max_ideas) {
  std::vector<std::string> categories;
  categories.reserve(inputs.categories.size());
  for (const Category category : inputs.categories) {
    categories.push_back(fmt::format("[{}]", name_of(category)));
  }
  std::string mistakes;
  for (const std::string& mistake : inputs.mistakes) {
    if (max_ideas > 0) mistakes += "- " + replace_all(mistake, "\n", " ") + "\n";
  }
  const double best_ms =
      inputs.best && inputs.best->measurement ? inputs.best->measurement->time_ms : 0;
  const bool from_reference = inputs.parent.kernel.origin == Origin::reference;
  Fields fields{
      {"from_reference", flag(from_reference)},
      {"opening", flag(inputs.opening)},
      {"floor_time",
       milliseconds(floor_under(inputs.nearest_measurement().floor_ms, {best_ms, baseline_ms}))},
      {"applied", idea_list(inputs.applied, max_ideas)},
      {"tried", idea_list(inputs.tried, max_ideas)},
      {"lessons", lesson_list(inputs, max_ideas / 2)},
      {"agent", flag(inputs.tool_use != ToolUse::none)},
      {"turns", inputs.tool_use == ToolUse::conversation ? std::to_string(inputs.turns) : ""},
      {"parent_id", inputs.parent.kernel.id},
      {"mistakes", std::string(trim(mistakes))},
      {"count", std::to_string(inputs.ideas)},
      {"categories", fmt::format("{}", fmt::join(categories, " or "))},
      {"idea", inputs.idea},
      {"feedback", shortened(trim(inputs.feedback), max_feedback_length)},
      {"fault", shortened(inputs.fault, max_feedback_length)},
      {"unusable_reply", shortened(trim(inputs.unusable_reply), max_quoted_reply_length)}};
  add_kernel(fields, "parent", inputs.parent);
  const bool best_is_other = inputs.best && inputs.best->kernel.id != inputs.parent.kernel.id;
  add_kernel(fields, "best", best_is_other ? *inputs.best : MeasuredKernel{});
  return fields;
}

}  // namespace kevo
