// The dataset's columns. Loaders infer a column's type from the first rows, so what is missing is
// "" or 0.0 and never null, and nothing is a list or an object.
#include <fmt/format.h>

#include <map>

#include "daemon/reporting/dataset.hpp"
#include "evo/types/json.hpp"
#include "evo/types/signature.hpp"
#include "util/json_codec.hpp"

namespace kevo::dataset {
namespace {

/// Quick timings are not interleaved, so the device may drift between two by about this much.
constexpr double drift = 0.02;

/// A kernel as it stands in one context.
struct JudgedKernel {
  std::optional<Kernel> kernel;
  std::optional<Judgement> judgement;

  Measurement measurement() const {
    return judgement ? judgement->measurement.value_or(Measurement{}) : Measurement{};
  }
};

/// 0.0 unless both have a time.
double gain_of(const JudgedKernel& after, const JudgedKernel& before) {
  const double after_ms = after.measurement().time_ms;
  return after_ms > 0 ? before.measurement().time_ms / after_ms : 0.0;
}

bool differ_beyond_noise(const JudgedKernel& chosen, const JudgedKernel& rejected) {
  if (chosen.judgement.value().verdict != Verdict::ok) return false;
  if (rejected.judgement.value().verdict != Verdict::ok) return true;
  return gain_of(chosen, rejected) >
         1 + drift + chosen.measurement().spread + rejected.measurement().spread;
}

Json task_columns(const Problem& problem, const ProblemRecord& record) {
  const auto definition = problem.files.find(problem.definition_file());
  return {{"problem", problem.name},
          {"description", problem.description},
          {"target", problem.target},
          {"precision", problem.precision},
          {"signature", signature(problem)},
          {"definition", definition == problem.files.end() ? "" : definition->second},
          {"baseline_is_truth", problem.baseline_is_truth()},
          {"context", record.context},
          {"device", record.validation.environment.device},
          {"baseline", record.validation.baseline},
          {"baseline_ms", record.validation.baseline_ms}};
}

class RowWriter {
 public:
  RowWriter(const Archive& archive, const std::string& problem)
      : archive_(archive), problem_(problem) {}

  Json kernel_row(const api::DatasetPick& pick) {
    const JudgedKernel child = read(pick.context, pick.kernel);
    const JudgedKernel parent = parent_of(pick.context, child);
    const Kernel& kernel = child.kernel.value();
    const Judgement& judgement = child.judgement.value();
    const auto standings = archive_.standings(kernel.problem, pick.context);
    Json row = task(pick.context);
    add_kernel(row, "parent", parent);
    add_kernel(row, "child", child);
    add_idea(row, "idea", kernel.idea);
    row.update({{"verdict", judgement.verdict},
                {"feedback", judgement.feedback},
                {"gain", gain_of(child, parent)},
                {"confirmed", standings->confirmed(kernel.id) != nullptr},
                {"duplicate", !judgement.duplicate_of.empty()},
                {"origin", kernel.origin},
                {"generation", kernel.generation},
                {"repairs", kernel.repairs},
                {"created", kernel.created}});
    row.erase("child_verdict");
    return row;
  }

  std::optional<Json> pair_row(const api::DatasetPick& pick) {
    const JudgedKernel chosen = read(pick.context, pick.better);
    const JudgedKernel rejected = read(pick.context, pick.kernel);
    if (!differ_beyond_noise(chosen, rejected)) return std::nullopt;
    Json row = task(pick.context);
    add_kernel(row, "parent", parent_of(pick.context, chosen));
    add_kernel(row, "chosen", chosen);
    add_kernel(row, "rejected", rejected);
    add_idea(row, "chosen_idea", chosen.kernel->idea);
    add_idea(row, "rejected_idea", rejected.kernel->idea);
    row["gain"] = gain_of(chosen, rejected);
    return row;
  }

 private:
  JudgedKernel read(const Id& context, const Id& id) const {
    JudgedKernel judged{archive_.kernel(id), archive_.standing(context, id)};
    if (!judged.kernel || !judged.judgement) {
      throw Error(fmt::format("{} has no judged kernel {} in that context", problem_, id));
    }
    return judged;
  }

  JudgedKernel parent_of(const Id& context, const JudgedKernel& child) const {
    const std::vector<Id>& parents = child.kernel->parents;
    if (parents.empty()) return {};
    return {archive_.kernel(parents[0]), archive_.standing(context, parents[0])};
  }

  const Json& task(const Id& context) {
    if (const auto known = tasks_.find(context); known != tasks_.end()) return known->second;
    for (const ProblemRecord& record : archive_.contexts(problem_)) {
      if (record.context != context) continue;
      return tasks_[context] =
                 task_columns(archive_.problem(problem_, record.version).value(), record);
    }
    throw Error(fmt::format("the archive has no context {} of {}", context, problem_));
  }

  static void add_kernel(Json& row, const std::string& name, const JudgedKernel& judged) {
    const Kernel kernel = judged.kernel.value_or(Kernel{});
    row[name] = kernel.candidate.source;
    row[name + "_id"] = kernel.id;
    row[name + "_knobs"] = describe(kernel.candidate.knobs);
    row[name + "_model"] = kernel.model;
    row[name + "_verdict"] = judged.judgement ? name_of(judged.judgement->verdict) : "";
    row[name + "_time_ms"] = judged.measurement().time_ms;
  }

  void add_idea(Json& row, const std::string& name, const Id& id) const {
    const std::optional<Idea> idea = id.empty() ? std::nullopt : archive_.idea(id);
    row[name] = idea ? idea->text : "";
    row[name + "_id"] = id;
    row[name + "_category"] = idea ? name_of(idea->category) : "";
    row[name + "_model"] = idea ? idea->model : "";
  }

  const Archive& archive_;
  const std::string& problem_;
  std::map<Id, Json> tasks_;
};

}  // namespace

Json rows_for(const Archive& archive, const std::string& problem,
              const std::vector<api::DatasetPick>& picks) {
  RowWriter writer(archive, problem);
  Json rows = Json::array();
  for (const api::DatasetPick& pick : picks) {
    if (pick.better.empty()) {
      rows.push_back(writer.kernel_row(pick));
    } else if (auto row = writer.pair_row(pick)) {
      rows.push_back(std::move(*row));
    }
  }
  return rows;
}

}  // namespace kevo::dataset
