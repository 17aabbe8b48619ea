#include "evo/prompts/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "evo/vocabulary/signature.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo {
namespace {

constexpr std::size_t longest_listed_idea = 420;
constexpr std::size_t longest_feedback = 8000;
constexpr std::size_t longest_quoted_reply = 40'000;

std::string flag(bool set) {
  return set ? "yes" : "";
}

std::string milliseconds(double time_ms) {
  return time_ms > 0 ? fmt::format("{:.4g} ms", time_ms) : "";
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

/// Empty when there is one cold case of fixed dims, which the signature already shows.
std::string timed_cases(const Problem& problem) {
  const bool varies =
      !problem.scalars.empty() || std::ranges::any_of(problem.dims, &Dim::is_dynamic);
  const bool warm = std::ranges::count(problem.cases, CacheState::warm, &Case::cache) != 0;
  if (!varies && !warm) return "";
  std::string text;
  for (const Case& each : problem.cases) {
    text += "- " + describe(each.dims);
    for (const auto& [name, value] : each.scalars) text += fmt::format(" {}={}", name, value);
    text += fmt::format(" (weight {}, {} cache)\n", each.weight, name_of(each.cache));
  }
  return std::string(trim(text));
}

std::string outcome_of(const Idea& idea) {
  if (idea.gain && *idea.gain > 1.02) return fmt::format("{:.3g} times as fast", *idea.gain);
  if (idea.gain && *idea.gain < 0.98) return fmt::format("{:.3g} times as slow", 1 / *idea.gain);
  if (idea.gain) return "no change";
  if (idea.attempts == 0) return "being tried";
  return idea.failures == idea.attempts ? "no implementation worked" : "no change";
}

std::string idea_list(const std::vector<Idea>& ideas, std::size_t most) {
  std::string text;
  for (std::size_t i = 0; i < std::min(most, ideas.size()); ++i) {
    text += fmt::format("- ({}) {}\n", outcome_of(ideas[i]),
                        one_line(ideas[i].text, longest_listed_idea));
  }
  return std::string(trim(text));
}

void add_specimen(Fields& fields, const std::string& role, const Specimen& specimen) {
  const Measurement measurement = specimen.measurement.value_or(Measurement{});
  fields[role + "_source"] = trim(specimen.kernel.candidate.source);
  fields[role + "_knobs"] = describe(specimen.kernel.candidate.knobs);
  fields[role + "_time"] = milliseconds(measurement.time_ms);
  fields[role + "_digest"] = trim(measurement.digest);
}

}  // namespace

Fields assignment_fields(const Assignment& assignment) {
  const Problem& problem = assignment.problem;
  const auto is_narrow = [](const Tensor& tensor) {
    return is_floating(tensor.type) && size_of(tensor.type) < 4;
  };
  const bool has_views = std::ranges::any_of(problem.inputs, is_narrow) ||
                         std::ranges::any_of(problem.outputs, is_narrow);
  const auto reference = problem.files.find("reference" + problem.source_extension());
  Fields fields{
      {"problem", problem.name},
      {"description", problem.description},
      {"signature", std::string(trim(signature(problem)))},
      {"reference", reference == problem.files.end() ? "" : std::string(trim(reference->second))},
      {"reference_has_views", flag(has_views)},
      {"dynamic_dims", flag(std::ranges::any_of(problem.dims, &Dim::is_dynamic))},
      {"cases", timed_cases(problem)},
      {"precision", std::string(name_of(problem.precision))},
      {"declared_truth", flag(problem.truth == TruthKind::declared)},
      {"device", device_facts(assignment.assessment.environment)},
      {"architecture", assignment.assessment.environment.architecture}};
  for (const char* name : names_of(Target{})) fields[name] = flag(name_of(problem.target) == name);
  for (const char* name : names_of(Precision{})) {
    fields[name] = flag(name_of(problem.precision) == name);
  }
  fields["baseline"] = assignment.assessment.baseline;
  fields["baseline_time"] = milliseconds(assignment.assessment.baseline_ms);
  return fields;
}

Fields briefing_fields(const Briefing& briefing, std::size_t most_ideas) {
  std::vector<std::string> categories;
  categories.reserve(briefing.categories.size());
  for (const Category category : briefing.categories) {
    categories.push_back(fmt::format("[{}]", name_of(category)));
  }
  std::string mistakes;
  for (const std::string& mistake : briefing.mistakes) {
    if (most_ideas > 0) mistakes += "- " + replace_all(mistake, "\n", " ") + "\n";
  }
  const bool from_reference = briefing.parent.kernel.origin == Origin::reference;
  const std::optional<Measurement>& measured = briefing.parent.measurement;
  Fields fields{{"from_reference", flag(from_reference)},
                {"carried", flag(briefing.operation == Operation::carry)},
                {"floor_time", milliseconds(measured ? measured->floor_ms : 0)},
                {"applied", idea_list(briefing.applied, most_ideas)},
                {"tried", idea_list(briefing.tried, most_ideas)},
                {"mistakes", std::string(trim(mistakes))},
                {"count", std::to_string(briefing.ideas)},
                {"categories", fmt::format("{}", fmt::join(categories, " or "))},
                {"idea", briefing.idea},
                {"feedback", shortened(trim(briefing.feedback), longest_feedback)},
                {"fault", shortened(briefing.fault, longest_feedback)},
                {"unusable_reply", shortened(trim(briefing.unusable_reply), longest_quoted_reply)}};
  add_specimen(fields, "parent", briefing.parent);
  add_specimen(fields, "partner", briefing.partner.value_or(Specimen{}));
  const bool best_is_other = briefing.best && briefing.best->kernel.id != briefing.parent.kernel.id;
  add_specimen(fields, "best", best_is_other ? *briefing.best : Specimen{});
  return fields;
}

}  // namespace kevo
