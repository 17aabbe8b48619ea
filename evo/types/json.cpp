#include "evo/types/json.hpp"

#include "evo/types/event.hpp"
#include "util/json_codec.hpp"

namespace kevo {

/// A figure that was not finite is written as null, and must not cost the whole record.
static void read_member(const Json& json, const char* name,
                        std::map<std::string, double>& figures) {
  const auto found = json.find(name);
  if (found == json.end()) return;
  figures.clear();
  for (const auto& [key, figure] : found->items()) {
    if (!figure.is_null()) figure.get_to(figures[key]);
  }
}

KEVO_JSON_FIELDS(Event, kind, problem, kernel, text, when)
KEVO_JSON_FIELDS(Dim, name, min, max, multiple_of, at_least, at_most)
KEVO_JSON_FIELDS(Range, low, high)
KEVO_JSON_FIELDS(Tensor, name, type, shape, range, inout, strides, align, constant, file, sentinels,
                 at_least, at_most, finite)
KEVO_JSON_FIELDS(Scalar, name, type, range)
KEVO_JSON_FIELDS(Case, dims, scalars, weight, cache, files)
KEVO_JSON_FIELDS(BaselineSettings, name, sources, includes, flags, libraries, optional, compile,
                 max_autotune, file, function, mode, cases, architectures, digest)
KEVO_JSON_FIELDS(HeaderFolder, path, notes, hashes)
KEVO_JSON_FIELDS(Rules, deterministic, forbid, notes)
KEVO_JSON_FIELDS(Problem, name, rules, description, target, precision, truth, tolerance_factor,
                 flops, dims, inputs, outputs, scalars, cases, baseline, header_folders, files,
                 data, data_digest, version, untimed_cases, only_cases, calls, baselines)
KEVO_JSON_FIELDS(Candidate, source, knobs)
KEVO_JSON_FIELDS(Kernel, id, problem, candidate, origin, model, parents, idea, prompt, island,
                 generation, repairs, created, conversation)
KEVO_JSON_FIELDS(Idea, id, problem, text, category, origin, model, prompt, parents, parent_kernel,
                 operation, lineage, island, attempts, failures, passed, gain, best_kernel, created,
                 learned)
KEVO_JSON_FIELDS(Prompt, id, problem, kind, model, stable, request, idea, kernel, island, notes,
                 created, tool_use, turns)
KEVO_JSON_FIELDS(AgentCall, id, tool, arguments, result, is_error, kernel, time_ms)
KEVO_JSON_FIELDS(Reply, prompt, model, text, ending, detail, input_tokens, output_tokens, usd,
                 created, turn, calls, form, native, note)
KEVO_JSON_FIELDS(Ceilings, bytes, fp32_flops, fp64_flops, matrix_flops)
KEVO_JSON_FIELDS(Environment, target, device, architecture, driver, compiler, toolkit, features,
                 machine_flags, multiprocessors, memory_bytes, l2_bytes, shared_bytes_per_block,
                 ceilings, timer_overhead_ms)
KEVO_JSON_FIELDS(Resources, registers, spill_bytes, shared_bytes, workspace_bytes, launches,
                 cluster_blocks, blocks, block_threads, occupancy, instructions, compiler_notes,
                 reentrant)
KEVO_JSON_FIELDS(Measurement, time_ms, case_times_ms, samples, spread, bytes, flops, floor_ms,
                 below_floor, resources, counters, digest)
KEVO_JSON_FIELDS(Judgement, verdict, reason, feedback, family, errors, measurement, code_hash,
                 duplicate_of, stage_ms, case_index, seed)
KEVO_JSON_FIELDS(Interval, value, low, high)
KEVO_JSON_FIELDS(Check, name, outcome, detail)
KEVO_JSON_FIELDS(CaseFigures, time_ms, baseline_ms, speedup, gain, wins, baseline)
KEVO_JSON_FIELDS(Confirmation, judgement, checks, time_ms, baseline, baseline_ms, speedup,
                 worst_case_speedup, gain, crowned, pairs, cases, baselines, champion_failure,
                 missing_baselines, throttling, sustained)
KEVO_JSON_FIELDS(BaselineTime, name, time_ms, speedup, version, cases)
KEVO_JSON_FIELDS(MissingBaseline, name, reason)
KEVO_JSON_FIELDS(Throttling, repeated, kept)
KEVO_JSON_FIELDS(Sustained, case_index, time_ms, baseline_ms, sm_mhz)
KEVO_JSON_FIELDS(Validation, environment, baseline, baseline_ms, baselines, reference_ms,
                 memory_bytes, warnings, missing_baselines, notes)

}  // namespace kevo
