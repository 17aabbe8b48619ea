#include "store/records.hpp"

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {

Counters& Counters::operator+=(const Counters& other) {
  kernels += other.kernels;
  duplicates += other.duplicates;
  for (const auto& [verdict, count] : other.verdicts) verdicts[verdict] += count;
  champions += other.champions;
  history += other.history;
  ideas += other.ideas;
  code_replies += other.code_replies;
  repair_replies += other.repair_replies;
  compiled_first_try += other.compiled_first_try;
  compiled_within_one_repair += other.compiled_within_one_repair;
  verified_first_try += other.verified_first_try;
  verified_within_one_repair += other.verified_within_one_repair;
  return *this;
}

KEVO_JSON_FIELDS(ProblemRecord, name, version, context, validation, judge_version, built_in, seeds,
                 paused, removed, added)
KEVO_JSON_FIELDS(Provenance, round, model, repairs, compiled)
KEVO_JSON_FIELDS(QueuedJob, sequence, kernel, purpose, provenance)
KEVO_JSON_FIELDS(OpenPrompt, sequence, id, problem, version, kind, model, provenance, tool_use)
KEVO_JSON_FIELDS(Interruption, kind, subject, text, began, ended)
KEVO_JSON_FIELDS(Counters, kernels, duplicates, verdicts, champions, history, ideas, code_replies,
                 repair_replies, compiled_first_try, compiled_within_one_repair, verified_first_try,
                 verified_within_one_repair)

}  // namespace kevo
