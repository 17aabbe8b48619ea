#include "daemon/tools/profile_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <utility>

#include "daemon/judging/source_lines.hpp"
#include "daemon/tools/listing.hpp"
#include "util/demangle.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

constexpr std::size_t max_section_bytes = 9000;
constexpr std::size_t max_advice_bytes = 600;
constexpr std::size_t max_hot_spots = 12;
constexpr std::size_t max_stall_reasons = 3;

using CsvRow = std::vector<std::string>;

/// Lines that do not start with a quote are the tool's own messages.
std::vector<CsvRow> csv_rows(std::string_view text) {
  std::vector<CsvRow> rows;
  bool in_quotes = false;
  for (const std::string_view line : split(text, '\n')) {
    if (!in_quotes && !line.starts_with('"')) continue;
    if (in_quotes) {
      rows.back().back() += ' ';
    } else {
      rows.emplace_back(1);
    }
    for (std::size_t i = 0; i < line.size(); ++i) {
      if (line[i] == ',' && !in_quotes) {
        rows.back().emplace_back();
      } else if (line[i] != '"') {
        rows.back().back() += line[i];
      } else if (in_quotes && line.substr(i, 2) == "\"\"") {
        rows.back().back() += line[++i];
      } else {
        in_quotes = !in_quotes;
      }
    }
  }
  return rows;
}

/// Empty if the row lacks that column.
std::string field(const CsvRow& header, const CsvRow& row, std::string_view column) {
  const auto index = static_cast<std::size_t>(std::ranges::find(header, column) - header.begin());
  return index < std::min(header.size(), row.size()) ? row[index] : "";
}

double number_in(const std::string& text) {
  return std::strtod(replace_all(text, ",", "").c_str(), nullptr);
}

struct ProfiledLaunch {
  std::string id;
  std::string function;
  std::string duration;
  double seconds = 0;
  std::string section;  ///< The last that `metrics` has begun.
  std::string metrics;
  std::string advice;
};

void add_metric(ProfiledLaunch& launch, const CsvRow& header, const CsvRow& row) {
  const auto at = [&](const char* column) { return field(header, row, column); };
  const std::string unit = at("Metric Unit");
  const std::string value = at("Metric Value") + (unit.empty() || unit == "%" ? unit : ' ' + unit);
  const bool opens = std::exchange(launch.section, at("Section Name")) != at("Section Name");
  launch.metrics +=
      fmt::format("{}{} {}", opens ? '\n' + launch.section + ": " : "; ", at("Metric Name"), value);
  if (at("Metric Name") != "Duration") return;
  const std::map<char, double> scales{{'n', 1e-9}, {'u', 1e-6}, {'m', 1e-3}};
  const auto scale = scales.find(unit.empty() ? ' ' : unit[0]);
  launch.duration = value;
  launch.seconds = number_in(value) * (scale == scales.end() ? 1 : scale->second);
}

std::vector<ProfiledLaunch> read_launches(std::string_view details) {
  const std::vector<CsvRow> rows = csv_rows(details);
  std::vector<ProfiledLaunch> launches;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const auto at = [&](const char* column) { return field(rows[0], rows[i], column); };
    if (launches.empty() || launches.back().id != at("ID")) {
      launches.push_back({at("ID"), demangled(at("Kernel Name"))});
    }
    if (!at("Metric Name").empty()) {
      add_metric(launches.back(), rows[0], rows[i]);
    } else if (at("Rule Type") != "INF") {
      const std::string gain = at("Estimated Speedup");
      launches.back().advice += fmt::format(
          "\n- {}{}",
          gain.empty() ? "" : fmt::format("(up to {}%, {}) ", gain, at("Estimated Speedup Type")),
          shortened(at("Rule Description"), max_advice_bytes));
    }
  }
  return launches;
}

/// A source line, or an instruction whose line is not known.
struct HotSpot {
  int line = 0;
  double samples = 0;
  std::map<std::string, double> stalls;
  double excess_wavefronts = 0;
  double excess_sectors = 0;
  double most_samples = -1;  ///< Those of `instruction`.
  std::string instruction;
};

void add_instruction(HotSpot& spot, const CsvRow& header, const CsvRow& row) {
  const double samples = number_in(field(header, row, "# Samples"));
  spot.samples += samples;
  spot.excess_wavefronts += number_in(field(header, row, "L1 Wavefronts Shared Excessive"));
  spot.excess_sectors += number_in(field(header, row, "L2 Theoretical Sectors Global Excessive"));
  for (std::size_t i = 0; i < std::min(header.size(), row.size()); ++i) {
    if (header[i].starts_with("stall_") && !contains(header[i], "(")) {
      spot.stalls[header[i].substr(6)] += number_in(row[i]);
    }
  }
  if (samples <= spot.most_samples) return;
  spot.most_samples = samples;
  spot.instruction = trim(field(header, row, "Source"));
}

/// The page has, for each launch, a row with its name, a header, and a row for each instruction.
std::vector<HotSpot> read_hot_spots(std::string_view page, std::size_t launch,
                                    const std::vector<int>& lines) {
  const std::vector<CsvRow> rows = csv_rows(page);
  std::map<std::pair<int, std::size_t>, HotSpot> by_place;
  std::size_t launches = 0;
  std::size_t header = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i][0] == "Kernel Name") {
      ++launches;
      header = i + 1;
    } else if (launches == launch + 1 && i > header) {
      const std::size_t index = i - header - 1;
      const int line = index < lines.size() ? lines[index] : 0;
      HotSpot& spot = by_place[{line, line > 0 ? 0 : index}];
      spot.line = line;
      add_instruction(spot, rows[header], rows[i]);
    }
  }
  std::vector<HotSpot> spots;
  for (auto& [place, spot] : by_place) {
    if (spot.samples > 0) spots.push_back(std::move(spot));
  }
  std::ranges::stable_sort(spots, std::greater(), &HotSpot::samples);
  return spots;
}

std::string hot_spot_text(const HotSpot& spot, double all_samples,
                          const std::vector<std::string_view>& source) {
  std::vector<std::pair<double, std::string>> stalls;
  for (const auto& [reason, count] : spot.stalls) {
    if (count >= spot.samples / 20) stalls.emplace_back(count, reason);
  }
  std::ranges::sort(stalls, std::greater());
  stalls.resize(std::min(stalls.size(), max_stall_reasons));

  std::string text = fmt::format("- {:.1f}% ", 100 * spot.samples / all_samples);
  if (spot.line > 0 && spot.line <= std::ssize(source)) {
    text += fmt::format("line {} `{}`, most at ", spot.line,
                        shortened(trim(source[static_cast<std::size_t>(spot.line) - 1]), 90));
  }
  text += shortened(spot.instruction, 60);
  for (const auto& [count, reason] : stalls)
    text += fmt::format("; {} {:.0f}%", reason, 100 * count / spot.samples);
  if (spot.excess_wavefronts > 0)
    text += fmt::format("; {:.0f} wavefronts lost to bank conflicts", spot.excess_wavefronts);
  if (spot.excess_sectors > 0)
    text += fmt::format("; {:.0f} sectors lost to uncoalesced access", spot.excess_sectors);
  return text + '\n';
}

std::string stalls_text(const std::vector<HotSpot>& spots, std::string_view source) {
  if (spots.empty()) return "It took no samples of this launch.\n";
  double all_samples = 0;
  for (const HotSpot& spot : spots) all_samples += spot.samples;
  std::string text = fmt::format(
      "Where warps were in {:.0f} samples, and why they stalled there. A stall shows at the "
      "instruction that waits, after the one that causes it:\n",
      all_samples);
  const std::vector<std::string_view> lines = split(source, '\n');
  for (std::size_t i = 0; i < std::min(spots.size(), max_hot_spots); ++i) {
    text += hot_spot_text(spots[i], all_samples, lines);
  }
  return text;
}

}  // namespace

std::string profile_report(const gpu::ToolOutput& pages, std::string_view assembly,
                           std::string_view source, std::optional<std::size_t> launch) {
  const std::vector<ProfiledLaunch> launches = read_launches(pages.text);
  if (launches.empty()) throw Error("Nsight Compute saw no launch");
  const std::size_t chosen = launch.value_or(static_cast<std::size_t>(
      std::ranges::max_element(launches, {}, &ProfiledLaunch::seconds) - launches.begin()));
  if (chosen >= launches.size())
    throw Error(fmt::format("`launch` may be {} at most", launches.size() - 1));

  std::string text;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    text += fmt::format("Launch {}{}: {}, {}\n", i, i == chosen ? ", shown below" : "",
                        shortened(launches[i].function, 120), launches[i].duration);
  }
  const ProfiledLaunch& shown = launches[chosen];
  text += shortened(
      shown.metrics + (shown.advice.empty() ? "" : "\n\nNsight Compute's advice:") + shown.advice,
      max_section_bytes);
  return text + "\n\n" +
         stalls_text(
             read_hot_spots(pages.samples, chosen, source_lines_of(assembly, shown.function)),
             source);
}

}  // namespace kevo::tools
