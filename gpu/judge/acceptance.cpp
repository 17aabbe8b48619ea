#include "gpu/judge/acceptance.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace kevo::gpu {
namespace {

constexpr double fp32_unit = 0x1p-24;
constexpr double accumulation_factor = 64;
constexpr double operand_factor = 2;
/// A row is one of up to a million, and the worst of them has to pass.
constexpr double row_factor = 2;

/// The unit roundoff of the operands, where it is coarser than fp32's.
double class_unit(Precision precision) {
  switch (precision) {
    case Precision::tf32:
    case Precision::fp16:
      return 0x1p-11;
    case Precision::bf16:
      return 0x1p-8;
    case Precision::fp8:
      return 0x1p-4;
    default:
      return 0;
  }
}

/// Calls `visit(row, difference)` for each row, and returns the difference of the whole.
template <class Visit>
Difference for_each_row(const Segments& segments, const std::vector<Difference>& differences,
                        Visit visit) {
  const std::int64_t per_row = segments.per_row();
  Difference whole;
  for (std::int64_t row = 0; row < segments.rows; ++row) {
    Difference sum;
    for (std::int64_t i = 0; i < per_row; ++i) sum.merge(differences[row * per_row + i]);
    visit(row, sum);
    whole.merge(sum);
  }
  return whole;
}

double ratio_of(const Difference& difference, double count, const Norms& allowed) {
  if (difference.mismatched) return std::numeric_limits<double>::infinity();
  if (difference.error_max == 0) return 0;
  return std::max(std::sqrt(difference.error_squares / count) / allowed.rms,
                  difference.error_max / allowed.max);
}

}  // namespace

Difference merged(const std::vector<Difference>& parts) {
  Difference all;
  for (const Difference& part : parts) all.merge(part);
  return all;
}

Norms error_norms(const Difference& difference, double count) {
  return {std::sqrt(difference.error_squares / count), difference.error_max};
}

Segments rows_of(const std::vector<std::int64_t>& extents) {
  constexpr std::int64_t shortest = 16;
  constexpr std::int64_t most = 1 << 20;
  Segments segments;
  for (const std::int64_t extent : extents) segments.rows *= extent;
  for (auto axis = extents.rbegin(); axis != extents.rend(); ++axis) {
    if (segments.row_length >= shortest && segments.rows <= most) break;
    segments.row_length *= *axis;
    segments.rows /= *axis;
  }
  return segments;
}

Segments columns_of(const std::vector<std::int64_t>& extents) {
  constexpr std::int64_t max_columns = 1 << 17;
  const Segments rows = rows_of(extents);
  if (extents.back() > max_columns) return rows;
  return {extents.back(), rows.rows * rows.row_length / extents.back(), true};
}

double allowed_unit_error(Precision precision) {
  if (precision == Precision::fp64) return accumulation_factor * 0x1p-53;
  return accumulation_factor * fp32_unit + operand_factor * class_unit(precision);
}

int operand_bits(Precision precision) {
  return class_unit(precision) == 0 ? 0 : -std::ilogb(class_unit(precision));
}

double spacing_of(ElementType type) {
  constexpr std::array spacings{0x1p-52, 0x1p-23, 0x1p-10, 0x1p-7, 0x1p-3, 0x1p-2};
  return spacings.at(static_cast<std::size_t>(type));
}

std::vector<Probe> probes_for(Precision precision, std::int64_t min_row, double min_amplitude) {
  // In fp64 this is the least move that a double can show. The response then includes the
  // reference's own rounding, as it should: there the reference is only a peer.
  const double near =
      std::max(min_amplitude,
               precision == Precision::fp64 ? 0x1p-52 : std::max(fp32_unit, class_unit(precision)));
  const double far = std::max(near, 4 * allowed_unit_error(precision));
  const bool short_rows = min_row < 64;
  std::vector<Probe> probes(short_rows ? 16 : 2);
  for (std::size_t draw = 0; draw < probes.size(); ++draw) probes[draw] = {near, draw};
  for (int i = 0; i < (short_rows ? 2 : 1); ++i) {
    // Opposite draws, so that one of them crosses a kink that lies close on either side.
    const std::uint64_t draw = probes.size();
    probes.insert(probes.end(), {{far, draw, true}, {-far, draw, true}});
  }
  return probes;
}

std::vector<Probe> further_probes(const std::vector<Probe>& first) {
  constexpr int pairs = 3;
  std::vector<Probe> probes;
  for (std::uint64_t draw = first.size(); std::ssize(probes) < 3 * std::ptrdiff_t{pairs};
       draw += 2) {
    const double far = first.back().amplitude;
    probes.insert(probes.end(),
                  {{first.front().amplitude, draw}, {far, draw + 1, true}, {-far, draw + 1, true}});
  }
  return probes;
}

void Tolerance::widen_to(const Tolerance& other) {
  whole.widen_to(other.whole);
  rows.resize(other.rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) rows[row].widen_to(other.rows[row]);
}

void Tolerance::multiply(double factor) {
  whole = whole.times(factor);
  for (Norms& row : rows) row = row.times(factor);
}

void Sensitivity::Pool::add(const Difference& difference, double count, double amplitude) {
  const double scale = 1 / (amplitude * amplitude);
  mean_squares += difference.error_squares / count * scale;
  max_squares += difference.error_max * difference.error_max * scale;
}

Norms Sensitivity::Pool::mean(int draws) const {
  if (draws == 0) return {};
  return {std::sqrt(mean_squares / draws), std::sqrt(max_squares / draws)};
}

Sensitivity::Sensitivity(const Segments& segments, const std::vector<Difference>& sizes)
    : segments_(segments), rows_(segments.rows) {
  const auto size_in = [&](const Difference& part, std::int64_t rows) {
    const auto count = static_cast<double>(rows * segments.row_length);
    return Norms{std::sqrt(part.expected_squares / count), part.expected_max};
  };
  const Difference whole = for_each_row(
      segments, sizes,
      [&](std::int64_t row, const Difference& part) { rows_[row].truth = size_in(part, 1); });
  whole_.truth = size_in(whole, segments.rows);
}

void Sensitivity::add(const Probe& probe, const std::vector<Difference>& response) {
  const auto pool = probe.far ? &Part::far : &Part::near;
  const auto length = static_cast<double>(segments_.row_length);
  const Difference whole =
      for_each_row(segments_, response, [&](std::int64_t row, const Difference& difference) {
        (rows_[row].*pool).add(difference, length, probe.amplitude);
      });
  (whole_.*pool).add(whole, length * static_cast<double>(segments_.rows), probe.amplitude);
  ++(probe.far ? far_draws_ : near_draws_);
}

Tolerance Sensitivity::tolerance(const Problem& problem, double margin,
                                 double truth_spacing) const {
  const double unit = margin * problem.tolerance_factor * allowed_unit_error(problem.precision);
  // Arithmetic may flush what is below its smallest normal number to zero.
  const double flushed =
      range_of(problem.precision == Precision::fp64 ? ElementType::f64 : ElementType::f32)
          .smallest_normal;
  const auto allowed = [&](const Norms& response, const Norms& truth, double factor) {
    return Norms{factor * unit * (response.rms + truth.rms) + truth_spacing * truth.rms + flushed,
                 factor * unit * (response.max + truth.max) + truth_spacing * truth.max + flushed};
  };
  Tolerance tolerance{.whole = allowed(whole_.near.mean(near_draws_), whole_.truth, 1)};
  // The truth is rounded too: in fp64, 1 + tanh(x) is 0 long before the exact value is.
  const double truth_noise = spacing_of(ElementType::f64) * whole_.truth.max;
  tolerance.rows.reserve(rows_.size());
  for (const Part& row : rows_) {
    const Norms near = row.near.mean(near_draws_);
    const Norms far = row.far.mean(far_draws_);
    tolerance.rows.push_back(
        allowed({std::max(near.rms, far.rms), std::max(near.max, far.max)}, row.truth, row_factor));
    tolerance.rows.back().widen_to({truth_noise, truth_noise});
  }
  return tolerance;
}

TermError term_error(const Segments& segments, const Tolerance& tolerance,
                     const std::vector<Difference>& response, double gain) {
  if (tolerance.rows.empty()) return {};
  const auto length = static_cast<double>(segments.row_length);
  double worst = 0;
  const Difference whole =
      for_each_row(segments, response, [&](std::int64_t row, const Difference& difference) {
        worst =
            std::max(worst, gain * error_norms(difference, length).rms / tolerance.rows[row].rms);
      });
  const double count = length * static_cast<double>(segments.rows);
  return {error_norms(whole, count).times(row_factor * gain), worst};
}

Finding apply_rule(const Segments& segments, const Tolerance& tolerance,
                   const std::vector<Difference>& differences) {
  const auto length = static_cast<double>(segments.row_length);
  Finding finding;
  const Difference whole =
      for_each_row(segments, differences, [&](std::int64_t row, const Difference& difference) {
        Norms allowed = tolerance.rows.empty() ? Norms{} : tolerance.rows[row];
        allowed.max = std::min(allowed.max, tolerance.whole.max);
        const double ratio = ratio_of(difference, length, allowed);
        if (ratio > 1) finding.bad_rows.push_back(row);
        if (ratio > finding.ratio) {
          finding.ratio = ratio;
          finding.worst_row = row;
        }
      });
  const double count = length * static_cast<double>(segments.rows);
  finding.ratio = std::max(finding.ratio, ratio_of(whole, count, tolerance.whole));
  return finding;
}

}  // namespace kevo::gpu
