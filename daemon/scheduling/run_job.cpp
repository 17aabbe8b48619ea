#include "daemon/scheduling/run_job.hpp"

#include <fmt/format.h>

namespace kevo {
namespace {

/// A user who submits a kernel again gets it judged again, unless this version of the judge has
/// seen it give a wrong output.
std::optional<Judgement> known_judgement(const Archive& archive, const JobInputs& job) {
  const Id& context = job.added.record.context;
  std::optional<Judgement> known = archive.standing(context, job.kernel.id);
  if (!known || job.purpose != Purpose::submit) return known;
  const Evidence last = archive.screenings(context, job.kernel.id).back();
  const bool is_final = known->verdict == Verdict::wrong && last.judge_version == judge_version &&
                        !last.library_changed();
  return last.failed() && !is_final ? std::nullopt : known;
}

std::optional<Judgement> judgement_of_twin(const Archive& archive, const JobInputs& job,
                                           const Id& code_hash) {
  const ProblemRecord& record = job.added.record;
  const auto twin = archive.kernel_with_code(record.context, code_hash);
  if (!twin || twin == job.kernel.id) return std::nullopt;
  Evidence evidence = archive.screenings(record.context, *twin).at(0);
  const auto standings = archive.standings(record);
  if (standings->failures().contains(*twin)) evidence = standings->failures().at(*twin);
  if (evidence.judge_version != judge_version) return std::nullopt;

  Judgement judgement = *evidence.outcome();
  judgement.duplicate_of = *twin;
  judgement.stage_ms.clear();
  return judgement;
}

Judgement screen(Evaluator& evaluator, const Archive& archive, const JobInputs& job) {
  const Build build = evaluator.compile(*job.added.problem, job.kernel.candidate);
  if (build.rejection) return *build.rejection;
  auto judgement = judgement_of_twin(archive, job, build.code_hash);
  if (!judgement) judgement = evaluator.measure(*job.added.problem, build, job.options);
  judgement->code_hash = build.code_hash;
  judgement->stage_ms.try_emplace("compile", build.compile_ms);
  return *judgement;
}

}  // namespace

JobResult run_job(Evaluator& evaluator, const Archive& archive, const JobInputs& job) noexcept {
  const Problem& problem = *job.added.problem;
  const Candidate& candidate = job.kernel.candidate;
  Evidence evidence{.purpose = job.purpose, .rival = job.rival ? job.rival->id : ""};
  try {
    if (is_screening(job.purpose)) evidence.judgement = known_judgement(archive, job);
    if (evidence.judgement) return {evidence, false};
    if (evaluator.cancelled()) throw Error("the job was cancelled");
    if (context_id(problem, evaluator.environment()) != job.added.record.context) {
      throw Error(fmt::format("the device, driver or compiler has changed. Run `kevo add {}` first",
                              problem.name));
    }

    if (is_screening(job.purpose)) {
      evidence.judgement = screen(evaluator, archive, job);
    } else if (job.purpose == Purpose::audit) {
      evidence.judgement = evaluator.audit(problem, candidate);
    } else if (job.purpose == Purpose::race) {
      evidence.confirmation = evaluator.race(problem, evaluator.compile(problem, candidate),
                                             evaluator.compile(problem, job.rival->candidate));
    } else {
      evidence.confirmation = evaluator.confirm(
          problem, candidate, job.rival ? std::optional(job.rival->candidate) : std::nullopt);
    }
  } catch (const std::exception& error) {
    evidence.judgement = rejection(Verdict::evaluator_error, error.what());
  }
  return {evidence};
}

}  // namespace kevo
