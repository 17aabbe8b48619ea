#include "gpu/compiler/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "util/demangle.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// Empty if `text` lacks the mark.
std::string_view text_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return at == std::string_view::npos ? std::string_view() : text.substr(at + mark.size());
}

/// Those that record the plan, which no kernel's time includes.
bool is_recorder(std::string_view symbol) {
  return symbol.starts_with("kevo_record_");
}

std::string function_heading(std::string_view symbol) {
  return fmt::format("== {}\n", demangled(std::string(symbol)));
}

/// What g++ said of each line of the kernel's own source, of the remarks that start so.
std::multimap<int, std::string_view> remarks(std::string_view log, std::string_view start) {
  std::multimap<int, std::string_view> found;
  for (const std::string_view line : split(log, '\n')) {
    const std::string_view remark = text_after(line, start);
    if (line.starts_with("kernel.cpp:") && !remark.empty()) {
      found.emplace(leading_number<int>(text_after(line, ":")), remark);
    }
  }
  return found;
}

}  // namespace

std::string resource_report(std::string_view log) {
  std::string report;
  bool is_wanted = false;
  for (const std::string_view line : split(log, '\n')) {
    // "ptxas info    : Used ...", and under NVRTC also "ptxas         .     8 bytes stack frame".
    std::string_view said = line.starts_with("ptxas")
                                ? line.substr(std::min(line.find_first_of(":."), line.size()))
                                : line;
    said = trim(said.substr(std::min(said.find_first_not_of(":. "), said.size())));
    if (const auto symbol = text_after(said, "Function properties for "); !symbol.empty()) {
      is_wanted = !is_recorder(symbol) && !contains(symbol, "$kevo_record_");
      if (is_wanted) report += fmt::format("\n{}:", shortened(demangled(std::string(symbol)), 200));
    } else if (is_wanted && (said.starts_with("Used ") || contains(said, "bytes stack frame"))) {
      report += fmt::format(" {}.", said);
    }
  }
  return std::string(trim(report));
}

std::string sass_listing(std::string_view disassembly) {
  std::string listing;
  std::string padding;  // NOPs, which are left out at a function's end
  bool is_wanted = false;
  int source_line = 0;
  bool is_placed = false;  // since the last instruction
  for (std::string_view line : split(disassembly, '\n')) {
    line = trim(line);
    if (line.starts_with(".text.") && line.ends_with(':')) {
      const std::string_view symbol = line.substr(6, line.size() - 7);
      is_wanted = !is_recorder(symbol);
      if (is_wanted) listing += function_heading(symbol);
      padding.clear();
      source_line = 0;
      is_placed = false;
    } else if (line.starts_with("//## File")) {
      // Of a chain of inlined calls, the innermost place in the kernel's own source comes first.
      const std::string_view own = text_after(line, "kernel.cu\", line ");
      if (!own.empty() && !std::exchange(is_placed, true)) source_line = leading_number<int>(own);
    } else if (is_wanted && line.starts_with(".L_") && line.ends_with(':')) {
      padding.append(line) += '\n';
    } else if (is_wanted && line.starts_with("/*")) {
      is_placed = false;
      std::string_view instruction = trim(text_after(line, "*/"));
      instruction = trim(instruction.substr(0, instruction.find(';')));
      padding += fmt::format("L{} {}\n", source_line, instruction);
      if (instruction != "NOP") listing += std::exchange(padding, {});
    }
  }
  return listing;
}

std::string vectorised_loops(std::string_view log) {
  constexpr std::size_t max_named = 12;
  std::map<int, int> widest;
  for (const auto& [line, remark] : remarks(log, "optimized: loop vectorized using ")) {
    widest[line] = std::max(widest[line], leading_number<int>(remark));
  }
  std::vector<std::string> places;
  for (const auto& [line, bytes] : widest) {
    if (places.size() < max_named) places.push_back(fmt::format("{} ({} bytes)", line, bytes));
  }
  if (places.empty()) return {};
  return fmt::format("g++ vectorised loops at these lines: {}.", fmt::join(places, ", "));
}

std::string unvectorised_loops(std::string_view log) {
  constexpr int max_named = 8;
  std::string report;
  int named = 0;
  int last_line = 0;
  for (const auto& [line, remark] : remarks(log, "missed: not vectorized: ")) {
    if (std::exchange(last_line, line) == line || ++named > max_named) continue;
    report +=
        fmt::format("Line {} is not vectorised in some loop: {}\n", line, shortened(remark, 100));
  }
  return std::string(trim(report));
}

std::string x86_listing(std::string_view assembly) {
  std::string listing;
  bool in_function = false;
  int own_file = -1;
  int source_line = 0;
  for (std::string_view line : split(assembly, '\n')) {
    line = trim(line);
    if (line.starts_with(".file ") && line.ends_with("\"kernel.cpp\"")) {
      own_file = leading_number<int>(line.substr(6));
    } else if (line.starts_with(".loc ") && leading_number<int>(line.substr(5)) == own_file) {
      source_line = leading_number<int>(text_after(line.substr(5), " "));
    } else if (line.starts_with(".type") && line.ends_with("@function")) {
      listing += function_heading(trim(line.substr(5, line.find(',') - 5)));
      in_function = true;
      source_line = 0;
    } else if (line.starts_with(".size")) {
      in_function = false;
    } else if (!in_function || line.empty() || line.starts_with('#')) {
      continue;
    } else if (line.starts_with(".L") && leading_number<int>(line.substr(2)) > 0) {
      listing.append(line) += '\n';
    } else if (!line.starts_with('.') && !line.ends_with(':')) {
      listing += fmt::format("L{} {}\n", source_line, replace_all(std::string(line), "\t", " "));
    }
  }
  return listing;
}

}  // namespace kevo::gpu
