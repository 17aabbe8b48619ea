#include "daemon/tools/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/tools/wording.hpp"
#include "evo/replies/edits.hpp"
#include "evo/search/idea_similarity.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

constexpr std::int64_t max_source_bytes = 128 << 10;
constexpr std::ptrdiff_t max_source_lines = 4000;
constexpr std::int64_t max_edits = 32;

void require_short(std::string_view source) {
  if (std::ssize(source) <= max_source_bytes &&
      std::ranges::count(source, '\n') <= max_source_lines)
    return;
  throw Error(fmt::format("a source may have {} bytes and {} lines. Shorten it", max_source_bytes,
                          max_source_lines));
}

std::string edited(std::string source, const std::vector<Edit>& edits) try {
  std::size_t number = 0;
  for (const Edit& edit : edits) {
    require_short(source);
    source = replies::apply_edit(source, edit.search, edit.replace, ++number);
  }
  require_short(source);
  if (trim(source).empty()) throw Error("The edits delete the whole source.");
  return source;
} catch (const Error& error) {
  throw Error(fmt::format("No edit was applied. {}", error.what()));
}

/// None if a knob's line is malformed, which the compiler then explains.
std::vector<Knob> declared_knobs(std::string_view source) try {
  return parse_knobs(source);
} catch (const Error&) {
  return {};
}

/// A knob keeps the value that it has in `base`, unless its line has changed.
KnobValues knobs_for(std::string_view source, const Candidate& base, KnobValues given) {
  const std::vector<Knob> knobs = given.empty() ? declared_knobs(source) : parse_knobs(source);
  for (const auto& [name, value] : given) {
    const auto knob = std::ranges::find(knobs, name, &Knob::name);
    if (knob == knobs.end()) {
      throw Error(fmt::format("the source has no line `// knob {}: ...`", headline(name, 40)));
    }
    if (std::ranges::count(knob->values, value) == 0) {
      throw Error(fmt::format("the knob {} offers {}. For another value, edit its line", name,
                              fmt::join(knob->values, ", ")));
    }
  }
  for (const Knob& before : declared_knobs(base.source)) {
    const auto now = std::ranges::find(knobs, before.name, &Knob::name);
    if (now != knobs.end() && now->values == before.values && base.knobs.contains(before.name)) {
      given.try_emplace(before.name, base.knobs.at(before.name));
    }
  }
  return choose_knobs(knobs, given);
}

std::optional<Kernel> parent_for(const Call& call) {
  for (const char* argument : {"parent", "kernel"}) {
    if (call.arguments.has(argument)) return named_kernel(call, argument);
  }
  return call.by.parent.empty() ? std::nullopt : call.archive().kernel(call.by.parent);
}

/// A new source with its lineage. An idea that is new too is added to `ideas`.
Kernel written_kernel(const Call& call, const Candidate& candidate, std::vector<Idea>& ideas) {
  const api::Attribution& by = call.by;
  Kernel kernel =
      make_kernel(call.problem, candidate.source, Origin::model, wall_time(), candidate.knobs);
  kernel.model = by.model;
  kernel.idea = by.idea;
  kernel.prompt = by.prompt;
  kernel.island = by.island;
  const std::optional<Kernel> parent = parent_for(call);
  if (parent) {
    kernel.parents = {parent->id};
    kernel.generation = parent->generation + 1;
    if (by.prompt.empty()) kernel.island = parent->island;
  }
  if (!kernel.idea.empty()) return kernel;
  if (call.arguments.has("idea")) {
    ideas.push_back(agents_idea(call, call.arguments.text("idea"), parent ? parent->id : Id()));
    kernel.idea = ideas.back().id;
  } else if (parent && parent->conversation == by.conversation) {
    kernel.idea = parent->idea;
  }
  return kernel;
}

const QueuedJob* queued_job(const SearchStore& store, const Id& kernel) {
  for (const auto& [sequence, job] : store.jobs()) {
    if (job.kernel.id == kernel) return &job;
  }
  return nullptr;
}

}  // namespace

Parameter kernel_id_parameter() {
  return {"kernel", Kind::text, "A kernel's id, or `champion`.", true};
}

Parameters source_parameters() {
  return {
      {"source", Kind::text, "A whole file. To change a kernel, give `kernel` and `edits` instead.",
       false, 0, max_source_bytes},
      {"kernel", Kind::text, "An earlier kernel's id, or `champion`."},
      {"edits", Kind::edits, "Applied in order to that kernel. Each `search` must occur once.",
       false, 0, max_edits},
      {"knobs", Kind::knobs, "Values for some of its knobs.", false, 0, 64}};
}

Parameters kernel_parameters(const Parameters& more) {
  Parameters all = source_parameters();
  all.push_back({"parent", Kind::text, "The id of the kernel that `source` builds on."});
  all.push_back({"idea", Kind::text,
                 "What it tries, in words. Say it with the first version; edits inherit it.", false,
                 0, 4000});
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Kernel named_kernel(const Call& call, const std::string& argument) {
  constexpr std::size_t min_digits = 4;
  constexpr std::size_t max_looked_at = 8;
  std::string start = folded_name(call.arguments.text(argument));
  if (start == "champion") start = call.store().standings(call.problem)->champion();
  if (start.empty()) throw Error("there is no champion yet. `kernels` lists the fastest kernels");
  std::vector<Kernel> found;
  if (start.size() >= min_digits) {
    for (const Id& id :
         call.archive().ids_starting_with(RecordKind::kernel, start, max_looked_at)) {
      std::optional<Kernel> kernel = call.archive().kernel(id);
      if (kernel && kernel->problem == call.problem) found.push_back(std::move(*kernel));
    }
  }
  if (found.size() == 1) return found.front();
  throw Error(fmt::format(
      "{} of {} has an id that starts with '{}'. Give `{}` the id as a result showed it",
      found.empty() ? "no kernel" : "more than one kernel", call.problem, headline(start, 40),
      argument));
}

Candidate described_candidate(const Call& call) {
  const Arguments& given = call.arguments;
  if (given.has("source") == given.has("kernel")) {
    throw Error("give either `source`, or `kernel` with any `edits`");
  }
  const Candidate base = given.has("kernel") ? named_kernel(call).candidate : Candidate();
  const auto edits = given.get<std::vector<Edit>>("edits");
  const bool is_new = given.has("source") || !edits.empty();
  const std::string source = is_new ? edited(given.get("source", base.source), edits) : base.source;
  return {source, knobs_for(source, base, given.get<KnobValues>("knobs"))};
}

Idea agents_idea(const Call& call, const std::string& text, const Id& parent) {
  const Id id = id_of({call.problem, "idea", trim(text)});
  return call.archive().idea(id).value_or(
      Idea{.id = id,
           .problem = call.problem,
           .text = std::string(trim(text)),
           .category = guess_category(text),
           .model = call.by.model,
           .parent_kernel = parent,
           .operation = parent.empty() ? Operation::fresh : Operation::refine,
           .island = call.by.island,
           .created = wall_time()});
}

Kernel take_kernel(Call& call, Screening screening) {
  const Candidate candidate = described_candidate(call);
  std::optional<Kernel> kernel = call.archive().kernel(kernel_id(call.problem, candidate));
  const bool is_new = !kernel;
  std::vector<Idea> ideas;
  Purpose purpose = Purpose::submit;
  if (!kernel && call.arguments.has("kernel")) {
    if (const Kernel base = named_kernel(call); base.candidate.source == candidate.source) {
      kernel = make_variant(base, candidate.knobs, wall_time());
      if (call.time_ms(base.id) > 0) purpose = Purpose::tune;
    }
  }
  if (!kernel) kernel = written_kernel(call, candidate, ideas);
  if (screening == Screening::wanted) {
    queue_kernels(call, {*kernel}, purpose, std::move(ideas));
  } else if (is_new) {
    kernel->conversation = call.by.conversation;
    call.store().enqueue({.ideas = std::move(ideas)}, {*kernel});
  }
  call.kernel = kernel->id;
  return *kernel;
}

void queue_kernels(const Call& call, const std::vector<Kernel>& kernels, Purpose purpose,
                   std::vector<Idea> ideas) {
  Step step{.ideas = std::move(ideas)};
  for (const Kernel& kernel : kernels) {
    if (call.verdict(kernel.id) || queued_job(call.store(), kernel.id) != nullptr) continue;
    step.jobs.push_back({kernel, purpose});
    step.jobs.back().kernel.conversation = call.by.conversation;
  }
  if (!step.empty()) call.store().enqueue(step);
}

void when_screened(Call& call, std::vector<Id> kernels, Task then) {
  const auto ready = [&call, left = std::move(kernels)]() mutable {
    std::erase_if(left, [&](const Id& id) { return call.verdict(id).has_value(); });
    if (left.empty() || !call.device_ready()) return left.empty();
    for (const Id& id : left) {
      const QueuedJob* job = queued_job(call.store(), id);
      if (job == nullptr) throw Error(call.problem + " was changed meanwhile. Try again");
      call.scheduler().queue().hurry_screening(*job);
    }
    return false;
  };
  call.wait_until(ready, std::move(then));
}

void compile_if_no_device(Call& call, const Candidate& candidate, gpu::Product product) {
  call.without_device = [&call, candidate, product](const std::exception_ptr& absent) {
    call.off_loop([&call, candidate, product, absent](Evaluator& evaluator,
                                                      const AddedProblem& added) -> Task {
      std::optional<Judgement> rejected;
      try {
        rejected = evaluator
                       .compile_as(*added.problem, candidate, product,
                                   added.record.validation.environment.architecture)
                       .rejection;
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a compiler may be absent too
      }
      return [&call, candidate, rejected, absent] {
        if (!rejected) std::rethrow_exception(absent);
        call.answer(failure_text(
            call.kernel.empty() ? "The experiment" : kernel_name(call.kernel, candidate),
            *rejected));
      };
    });
  };
}

}  // namespace kevo::tools
