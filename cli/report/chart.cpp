// Best time against effort. Positions are percentages and the text is not scaled, so that one
// drawing serves every width.
#include <algorithm>
#include <cmath>

#include "cli/report/parts.hpp"

namespace kevo::page {
namespace {

using api::Point;
using api::ProgressCurve;

/// One measure of effort, along the bottom.
struct Effort {
  std::string title;
  double Point::* member;
  double unit = 1;  ///< Of the labels, in the member's.
  std::string prefix;
  bool whole = false;
};

/// The least of 1, 2, 5, 10, 20... that divides `span` into at most `parts`.
double round_step(double span, double parts) {
  const double decade = std::pow(10, std::floor(std::log10(span / parts)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * decade * parts >= span) return multiple * decade;
  }
  return 10 * decade;
}

/// Logarithmic, with the slowest at the top.
struct TimeScale {
  double low_ms = 0;
  double high_ms = 0;

  double place(double ms) const {
    return 100 * std::log(high_ms / ms) / std::log(high_ms / low_ms);
  }

  std::vector<double> ticks() const {
    std::vector<double> found;
    const double ratio = high_ms / low_ms;
    if (ratio < 5) {
      const double step = round_step(high_ms - low_ms, 5);
      for (double i = std::ceil(low_ms / step); i * step <= high_ms; ++i) found.push_back(i * step);
      return found;
    }
    for (int power = static_cast<int>(std::floor(std::log10(low_ms)));
         std::pow(10, power) <= high_ms; ++power) {
      for (const int multiple : {1, 2, 5}) {
        const double ms = multiple * std::pow(10, power);
        if (ms >= low_ms && ms <= high_ms && (multiple == 1 || ratio < 200)) found.push_back(ms);
      }
    }
    return found;
  }
};

struct Levels {
  double baseline_ms = 0;
  double floor_ms = 0;  ///< 0 if it is not known.
};

Levels levels_of(const ProblemReport& problem) {
  if (!problem.champion) return {.baseline_ms = problem.validation.baseline_ms};
  const Confirmation& confirmed = problem.champion->confirmation;
  return {confirmed.baseline_ms, confirmed.judgement.measurement.value_or(Measurement{}).floor_ms};
}

/// The first record may lie above the chart: a plain reference would flatten all the rest.
TimeScale scale_for(const ProgressCurve& progress, const Levels& levels) {
  const double best_ms = progress.end.time_ms;
  const double second_ms = progress.records.size() > 1 ? progress.records[1].time_ms : best_ms;
  double low = std::min(best_ms, levels.baseline_ms > 0 ? levels.baseline_ms : best_ms);
  if (levels.floor_ms > 0) low = std::min(low, levels.floor_ms);
  const double high = std::max({levels.baseline_ms, second_ms, 1.1 * best_ms});
  const double margin = std::pow(high / low, 0.16);
  return {low / margin, high * margin};
}

std::string tick_text(double ms) {
  if (ms < 1) return fmt::format("{:g} µs", ms * 1000);
  return ms < 1000 ? fmt::format("{:g} ms", ms) : fmt::format("{:g} s", ms / 1000);
}

class Chart {
 public:
  Chart(const ProgressCurve& progress, const Levels& levels, Effort effort)
      : progress_(progress),
        levels_(levels),
        effort_(std::move(effort)),
        scale_(scale_for(progress, levels)),
        span_(1.03 * progress.end.*effort_.member) {}

  Html draw() const {
    return Html(
        R"(<figure><figcaption>Best time against {0}</figcaption><div class="plot">)"
        R"(<svg role="img" aria-label="The best time against {0}; it ends at {1}">{2}{3})"
        R"(<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="tried" d="{4}"/>)"
        R"(<path class="best" d="{5}"/></svg>{6}{7}{8}{9}</svg></div></figure>)",
        effort_.title, duration(progress_.end.time_ms), time_axis(), effort_axis(), dots(),
        staircase(), level("baseline", levels_.baseline_ms, -6),
        level("floor", levels_.floor_ms, 15), champion_marks(), start_note());
  }

 private:
  double x(const Point& point) const { return 100 * point.*effort_.member / span_; }
  double y(const Point& point) const { return scale_.place(point.time_ms); }

  Html time_axis() const {
    Html axis;
    for (const double ms : scale_.ticks()) {
      axis += Html(R"(<line class="rule" x2="100%" y1="{0:.1f}%" y2="{0:.1f}%"/>)"
                   R"(<text x="-6" y="{0:.1f}%" dy="4" text-anchor="end">{1}</text>)",
                   scale_.place(ms), tick_text(ms));
    }
    return axis;
  }

  Html effort_axis() const {
    const double span = span_ / effort_.unit;
    const double step = std::max(round_step(span, 5), effort_.whole ? 1.0 : 0.0);
    Html axis(R"(<line class="axis" x2="100%" y1="100%" y2="100%"/>)");
    for (int i = 0; i * step <= span; ++i) {
      axis += Html(R"(<text x="{:.1f}%" y="100%" dy="17" text-anchor="middle">{}{:g}</text>)",
                   100 * i * step / span, effort_.prefix, i * step);
    }
    return axis;
  }

  /// A stroke of no length with round caps stays a circle however the drawing is stretched.
  std::string dots() const {
    std::string path;
    for (const Point& point : progress_.sample) {
      if (y(point) >= 0) path += fmt::format("M{:.1f} {:.1f}h0", x(point), y(point));
    }
    return path;
  }

  std::string staircase() const {
    std::string path;
    for (const Point& point : progress_.records) {
      path += fmt::format(fmt::runtime(path.empty() ? "M{:.2f} {:.2f}" : "H{:.2f}V{:.2f}"),
                          x(point), y(point));
    }
    return path + fmt::format("H{:.2f}", x(progress_.end));
  }

  Html level(std::string_view name, double ms, int label_offset) const {
    if (ms <= 0) return {};
    // Out of the way of the first drop.
    const bool left = progress_.records.size() > 1 && x(progress_.records[1]) > 50;
    return Html(R"(<g class="{0}"><line x2="100%" y1="{1:.1f}%" y2="{1:.1f}%"/>)"
                R"(<text x="{4}%" y="{1:.1f}%" dy="{2}" text-anchor="{5}">{0} {3}</text></g>)",
                name, scale_.place(ms), label_offset, duration(ms), left ? 1 : 100,
                left ? "start" : "end");
  }

  Html start_note() const {
    const Point& first = progress_.records.front();
    if (y(first) >= 0) return {};
    return Html(R"(<text x="1%" y="-3">↑ starts at {}</text>)", duration(first.time_ms));
  }

  Html champion_marks() const {
    Html marks;
    for (const Point& point : progress_.champions) {
      if (y(point) < 0 || y(point) > 100) continue;
      marks +=
          Html(R"(<circle cx="{:.1f}%" cy="{:.1f}%" r="4"><title>confirmed at {}</title></circle>)",
               x(point), y(point), duration(point.time_ms));
    }
    return marks;
  }

  const ProgressCurve& progress_;
  Levels levels_;
  Effort effort_;
  TimeScale scale_;
  double span_;
};

std::vector<Effort> efforts_in(const Point& end) {
  std::vector<Effort> efforts;
  if (end.hours >= 2) {
    efforts.push_back({"hours of search", &Point::hours});
  } else if (end.hours >= 2.0 / 60) {
    efforts.push_back({"minutes of search", &Point::hours, 1.0 / 60});
  } else if (end.hours > 0) {
    efforts.push_back({"seconds of search", &Point::hours, 1.0 / 3600});
  }
  if (end.usd > 0) {
    efforts.push_back({.title = "dollars spent", .member = &Point::usd, .prefix = "$"});
  } else if (end.replies > 0) {
    efforts.push_back(
        {.title = "model replies (no spend)", .member = &Point::replies, .whole = true});
  }
  return efforts;
}

}  // namespace

Html charts(const ProblemReport& problem) {
  if (problem.progress.records.empty()) return {};
  Html figures;
  for (const Effort& effort : efforts_in(problem.progress.end)) {
    figures += Chart(problem.progress, levels_of(problem), effort).draw();
  }
  if (figures.empty()) return {};
  return Html(
      R"(<div class="pair">{}</div><p class="legend"><span class="key-best">best screening time</span>)"
      R"(<span class="key-champion">confirmed champion</span>)"
      R"(<span class="key-tried">other right kernels (a sample)</span>)"
      "<span>Logarithmic scale. A pause counts as {} minutes at most.</span></p>",
      figures, api::max_pause_minutes);
}

}  // namespace kevo::page
