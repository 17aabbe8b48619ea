#include "gpu/compiler/assembly.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "gpu/contract/units.hpp"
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
  std::int64_t value = 0;
  const std::string_view rest = line.substr(line.find(mark) + 1);
  std::from_chars(rest.data(), rest.data() + rest.size(), value);
  return value;
}

/// The last identifier before a declaration's size, initialiser or parameters.
std::string_view declared_name(std::string_view line) {
  line = trim(line.substr(0, line.find_first_of("[=;")));
  return line.substr(line.find_last_of(" \t") + 1);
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
  Resources resources;
  for (std::string_view line : split(assembly, '\n')) {
    line = trim(line);
    const std::string_view opcode = first_word(line);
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
