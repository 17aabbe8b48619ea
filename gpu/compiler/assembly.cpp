#include "gpu/compiler/assembly.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "gpu/contract/units.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

std::string_view first_word(std::string_view line) {
  return line.substr(0, line.find_first_of(" \t;"));
}

std::string_view ptx_opcode(std::string_view line) {
  line = trim(line.substr(std::min(line.find_first_not_of("{ \t"), line.size())));
  if (line.starts_with('@')) line = trim(line.substr(first_word(line).size()));
  return first_word(line);
}

std::string_view ptx_class(std::string_view opcode) {
  using Rule = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Rule, 23> by_start{{{"wgmma.mma", "wgmma"},
                                           {"tcgen05.mma", "wgmma"},
                                           {"mma.", "mma"},
                                           {"wmma.mma", "mma"},
                                           {"cp.async.bulk.tensor", "bulk_copy"},
                                           {"cp.async.bulk.shared", "bulk_copy"},
                                           {"cp.async.bulk.global", "bulk_copy"},
                                           {"cp.async.c", "async_copy"},
                                           {"st.global", "global_store"},
                                           {"ld.shared", "shared_access"},
                                           {"st.shared", "shared_access"},
                                           {"ldmatrix", "shared_access"},
                                           {"ld.local", "local_access"},
                                           {"st.local", "local_access"},
                                           {"ex2.", "special"},
                                           {"lg2.", "special"},
                                           {"tanh.", "special"},
                                           {"shfl.", "shuffle"},
                                           {"bar.", "barrier"},
                                           {"barrier.", "barrier"},
                                           {"mbarrier.try_wait", "barrier"},
                                           {"atom.", "atomic"},
                                           {"red.", "atomic"}}};
  if (opcode.starts_with("cp.async.commit")) return {};
  for (const auto& [start, name] : by_start) {
    if (opcode.starts_with(start)) return name;
  }
  if (opcode.starts_with("ld.global")) {
    const bool wide =
        contains(opcode, ".v4") || (contains(opcode, ".v2") && opcode.ends_with("64"));
    return wide ? "wide_global_load" : "global_load";
  }
  if (opcode.ends_with(".f64") && !opcode.starts_with("mov") && !opcode.starts_with("ld")) {
    return "fp64";
  }
  return opcode.starts_with("fma.") ? "fma" : "";
}

std::string_view cpu_class(std::string_view opcode, std::string_view line) {
  if (opcode == "call") return "call";
  if (opcode.starts_with("prefetch")) return "prefetch";
  constexpr std::array arithmetic{"add", "sub", "mul", "div", "max", "min", "sqrt"};
  if (std::ranges::none_of(arithmetic, [&](const char* verb) { return contains(opcode, verb); })) {
    return {};
  }
  if (opcode.ends_with("ss") || opcode.ends_with("sd")) return "scalar_math";
  if (contains(line, "%zmm")) return "vector512";
  if (contains(line, "%ymm")) return "vector256";
  return contains(line, "%xmm") ? "vector128" : "";
}

std::int64_t number_after(std::string_view line, char mark) {
  return leading_number<std::int64_t>(line.substr(line.find(mark) + 1));
}

/// The last identifier before a declaration's size, initialiser or parameters.
std::string_view declared_name(std::string_view line) {
  line = trim(line.substr(0, line.find_first_of("[=;")));
  return line.substr(line.find_last_of(" \t") + 1);
}

/// A directive that starts writable data other than a thread's own. What is left out here belongs
/// to the loader, the unwinder or <iostream>.
bool starts_shared_data(std::string_view directive, std::string_view line) {
  for (const auto* harmless : {".data.rel.ro", ".init_array", ".fini_array",
                               ".data.rel.local.DW.ref.", "_ZStL8__ioinit"}) {
    if (contains(line, harmless)) return false;
  }
  if (directive == ".section" || directive == ".pushsection") {
    const std::vector<std::string_view> parts = split(line, '"');
    if (parts.size() < 3) return contains(line, ".bss") || contains(line, ".data");
    return contains(parts[1], "w") && !contains(parts[1], "T");
  }
  constexpr std::array others{".data", ".bss", ".comm", ".lcomm", ".largecomm"};
  return std::ranges::count(others, directive) != 0;
}

/// The registers and symbols of a PTX operand.
std::vector<std::string_view> names_in(std::string_view operand) {
  std::vector<std::string_view> names;
  while (!operand.empty()) {
    const std::size_t end = std::min(operand.find_first_of(" \t,+[]{}"), operand.size());
    if (end > 0) names.push_back(operand.substr(0, end));
    operand.remove_prefix(std::min(end + 1, operand.size()));
  }
  return names;
}

/// For each name that holds the address of a global variable, that variable.
using Addresses = std::map<std::string_view, std::string_view>;

std::string_view variable_behind(const Addresses& addresses,
                                 std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (const auto found = addresses.find(name); found != addresses.end()) return found->second;
  }
  return {};
}

/// Follows addresses through one statement. Returns the variable that it writes to, if any.
std::string_view follow_addresses(std::string_view statement, Addresses& addresses) {
  const std::string_view opcode = ptx_opcode(statement);
  if (opcode.empty() || opcode.starts_with('.')) return {};
  const std::string_view operands =
      statement.substr(opcode.data() + opcode.size() - statement.data());
  const std::string_view verb = opcode.substr(0, opcode.find('.'));
  if (mentions("st atom red cp", verb) && !contains(opcode, "prefetch")) {
    const std::size_t open = operands.find('[');  // the first address is the one that is written
    if (open == std::string_view::npos) return {};
    return variable_behind(addresses, names_in(operands.substr(open, operands.find(']') - open)));
  }
  const std::vector<std::string_view> names = names_in(operands);
  if (names.empty() || !mentions("mov cvta add sub mad selp and or", verb)) return {};
  const std::string_view variable = variable_behind(addresses, std::span(names).subspan(1));
  if (!variable.empty()) addresses.emplace(names.front(), variable);
  return {};
}

}  // namespace

InstructionMix ptx_instruction_mix(std::string_view ptx) {
  InstructionMix mix;
  bool in_plan = false;
  for (const std::string_view line : split(ptx, '\n')) {
    if (contains(line, ".entry ") || contains(line, ".func ")) {
      in_plan = contains(line, plan_recorder_symbol) || contains(line, "4Plan");
    }
    if (in_plan) continue;
    for (const std::string_view statement : split(line, ';')) {
      const std::string_view name = ptx_class(ptx_opcode(statement));
      if (!name.empty()) ++mix[std::string(name)];
    }
  }
  return mix;
}

std::vector<std::string> ptx_imports(std::string_view ptx) {
  std::vector<std::string> names;
  for (const std::string_view line : split(ptx, '\n')) {
    if (line.starts_with(".extern .func")) names.emplace_back(declared_name(line));
  }
  return names;
}

std::string ptx_written_global(std::string_view ptx) {
  Addresses globals;
  Addresses addresses;
  for (const std::string_view line : split(ptx, '\n')) {
    if (line.starts_with('.') && contains(line, ".global ") && !contains(line, ".param")) {
      globals.emplace(declared_name(line), declared_name(line));
    }
    if (contains(line, ".entry ") || contains(line, ".func ")) addresses = globals;
    for (const std::string_view statement : split(line, ';')) {
      const std::string_view written = follow_addresses(statement, addresses);
      if (!written.empty()) return std::string(written);
    }
  }
  return {};
}

std::string ptx_essence(std::string_view ptx) {
  std::string essence;
  for (const std::string_view line : split(ptx, '\n')) {
    if (line.starts_with(".global ")) {
      const auto start = static_cast<std::size_t>(line.data() - ptx.data());
      if (!mentions(ptx.substr(start + line.size()), declared_name(line))) continue;
    }
    essence.append(line) += '\n';
  }
  return essence;
}

Resources cpu_resources(std::string_view assembly) {
  Resources resources{.reentrant = true};
  for (std::string_view line : split(assembly, '\n')) {
    line = trim(line);
    const std::string_view opcode = first_word(line);
    if (opcode.starts_with('.') && starts_shared_data(opcode, line)) resources.reentrant = false;
    if (opcode == ".comm") resources.shared_bytes += number_after(line, ',');
    if (opcode == "subq" && line.ends_with("%rsp")) {
      resources.shared_bytes += number_after(line, '$');
    }
    if (opcode.starts_with('.') || opcode.ends_with(':')) continue;
    if (opcode.starts_with("vfm") || opcode.starts_with("vfnm")) ++resources.instructions["fma"];
    const std::string_view name = cpu_class(opcode, line);
    if (!name.empty()) ++resources.instructions[std::string(name)];
  }
  return resources;
}

}  // namespace kevo::gpu
