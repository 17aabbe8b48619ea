// Why the champion is fast: the chain of ideas that led to it, each with its gain and its diff.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/display/diff.hpp"
#include "cli/report/parts.hpp"
#include "util/text.hpp"

namespace kevo::page {
namespace {

using api::Ancestor;

Html diff_of(const Ancestor& step) {
  const std::string diff = cli::unified_diff(step.earlier_source, step.source);
  Html lines;
  int added = 0;
  int removed = 0;
  for (const std::string_view line : split(trim(diff), '\n')) {
    if (line.starts_with('+')) {
      lines += Html("<ins>{}</ins>", line);
      ++added;
    } else if (line.starts_with('-')) {
      lines += Html("<del>{}</del>", line);
      ++removed;
    } else {
      lines += line.starts_with('@') ? Html("<i>{}</i>", line) : Html("<span>{}</span>", line);
    }
  }
  return Html(R"(<details class="diff"><summary>Diff <span class="good">+{}</span> )"
              R"(<span class="bad">−{}</span></summary><pre><code>{}</code></pre></details>)",
              added, removed, lines);
}

Html diff_command(const Ancestor& step) {
  if (step.from.empty()) return {};
  return Html(R"(<p class="quiet">The diff: <code>kevo diff {} {}</code></p>)", short_id(step.from),
              short_id(step.kernel));
}

std::vector<Html> diffs_within(const std::vector<Ancestor>& lineage, std::size_t bytes) {
  std::vector<std::size_t> order(lineage.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::size_t i) { return lineage[i].gain.value_or(1); });
  std::vector<Html> diffs(lineage.size());
  for (const std::size_t i : order) {
    const Ancestor& step = lineage[i];
    if (!step.rewrites) continue;
    const Html diff = !step.source.empty() && step.source.size() < bytes ? diff_of(step) : Html();
    const bool fits = !diff.empty() && diff.size() <= bytes;
    diffs[i] = fits ? diff : diff_command(step);
    if (fits) bytes -= diff.size();
  }
  return diffs;
}

Html knob_changes(const Ancestor& step) {
  Html changes;
  for (const auto& [name, value] : step.knobs) {
    const auto earlier = step.earlier_knobs.find(name);
    if (earlier == step.earlier_knobs.end() || earlier->second == value) continue;
    changes += Html(" <code>{} {} → {}</code>", name, earlier->second, value);
  }
  return Html(R"(<p class="idea knobs">Knobs tuned:{}</p>)", changes);
}

Html what_changed(const Ancestor& step) {
  if (step.origin == Origin::tuner) return knob_changes(step);
  if (!step.idea.empty()) return idea_text(step.idea);
  if (step.origin == Origin::reference) return idea_text("The plain reference");
  if (step.origin == Origin::seed) return idea_text("One of the problem’s seeds");
  return idea_text(step.origin == Origin::user ? "A kernel that you submitted" : "A first kernel");
}

/// Two timings that were not interleaved cannot tell a smaller change from noise.
std::string_view tone_of(double gain) {
  constexpr double noise = 0.01;
  if (std::abs(gain - 1) < noise) return "";
  return gain > 1 ? "good" : "bad";
}

Html step_item(const Ancestor& step, const Html& diff) {
  const bool written = step.origin == Origin::model && !step.model.empty();
  return Html(R"(<li><div class="gain"><b class="{}">{}</b>{}</div><div>{})"
              R"(<p class="quiet"><code>{}</code>{}</p>{}</div></li>)",
              tone_of(step.gain.value_or(1)),
              step.gain           ? change(*step.gain)
              : step.from.empty() ? "start"
                                  : "not compared",
              step.time_ms ? duration(*step.time_ms) : "no time here", what_changed(step),
              short_id(step.kernel), written ? " written by " + step.model : "", diff);
}

Html bottleneck(const ProblemReport& problem) {
  const auto& measured = problem.champion->confirmation.judgement.measurement;
  if (!measured || measured->digest.empty()) return {};
  return Html(R"(<details class="part"><summary>What limits it now</summary>)"
              R"(<p class="digest">{}</p></details>)",
              measured->digest);
}

}  // namespace

Html lineage_part(const ProblemReport& problem, std::size_t diff_bytes) {
  if (!problem.champion) return {};
  const std::vector<Html> diffs = diffs_within(problem.lineage, diff_bytes);
  Html steps;
  for (std::size_t i = 0; i < problem.lineage.size(); ++i) {
    const Ancestor& step = problem.lineage[i];
    if (step.steps_left_out > 0) {
      steps +=
          Html(R"(<li class="skipped"><div></div><div class="quiet">{} of less effect</div></li>)",
               counted(step.steps_left_out, "step"));
    }
    steps += step_item(step, diffs[i]);
  }
  return Html(R"(<h3>How the champion came about</h3><ol class="lineage">{}</ol>{})", steps,
              bottleneck(problem));
}

}  // namespace kevo::page
