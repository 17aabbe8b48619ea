#include "daemon/protocol/findings.hpp"

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::findings {

KEVO_JSON_FIELDS(Point, hours, usd, replies, time_ms)
KEVO_JSON_FIELDS(Course, records, sample, champions, end)
KEVO_JSON_FIELDS(Crown, kernel, when, confirmation)
KEVO_JSON_FIELDS(Ancestor, kernel, from, origin, model, idea, knobs, earlier_knobs, time_ms, gain,
                 steps_left_out, rewrites, source, earlier_source)
KEVO_JSON_FIELDS(GridCell, row, column, kernel, time_ms)
KEVO_JSON_FIELDS(Grid, island, strategy, reseedings, row_labels, column_labels, cells)
KEVO_JSON_FIELDS(IdeaGroup, count, examples)
KEVO_JSON_FIELDS(IdeaOutcomes, helped, slower, rejected, no_effect)
KEVO_JSON_FIELDS(Cause, text, count, example)
KEVO_JSON_FIELDS(Rejections, verdict, count, knob_variants, read, causes)
KEVO_JSON_FIELDS(CaseChampion, kernel, speedup)
KEVO_JSON_FIELDS(ProblemFindings, name, description, baseline_is_truth, cases, validation, trouble,
                 champion, earlier_champion, kernels, course, lineage, grids, ideas, rejections,
                 case_champions)
KEVO_JSON_FIELDS(ModelAccount, replies, failed_calls, input_tokens, output_tokens, usd, kernels,
                 right_kernels, champions)
KEVO_JSON_FIELDS(Holdup, kind, subject, text, first, last, count, seconds)
KEVO_JSON_FIELDS(Findings, since, until, problems, models, trouble, holdups, interruptions)

}  // namespace kevo::findings
