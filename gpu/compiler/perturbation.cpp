#include "gpu/compiler/perturbation.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "gpu/protocol/messages.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

/// The bits of a factor that differs from one site to the next.
std::uint64_t factor_bits(int site) {
  const double share = 1 - std::fmod(site * 0.618034, 1.0) / 2;
  return std::bit_cast<std::uint64_t>(1 + share * product_perturbation);
}

std::string_view opcode_of(std::string_view statement) {
  return statement.substr(0, statement.find_first_of(" \t"));
}

}  // namespace

std::string perturb_x86_products(std::string_view assembly) {
  std::string code;
  std::string factors = "\t.section .rodata\n\t.align 8\n";
  int site = 0;
  for (const std::string_view line : split(assembly, '\n')) {
    code.append(line) += '\n';
    const std::string_view opcode = opcode_of(trim(line));
    if (opcode.empty() || !mentions("mulsd divsd vmulsd vdivsd", opcode)) continue;
    const std::string_view result = line.substr(line.rfind('%'));
    code += opcode.starts_with('v')
                ? fmt::format("\tvmulsd .Lkevo_factor{0}(%rip), {1}, {1}\n", site, result)
                : fmt::format("\tmulsd .Lkevo_factor{}(%rip), {}\n", site, result);
    factors += fmt::format(".Lkevo_factor{}:\n\t.quad {}\n", site, factor_bits(site));
    ++site;
  }
  return code + factors;
}

std::string perturb_ptx_products(std::string_view ptx) {
  std::string code;
  int site = 0;
  for (const std::string_view line : split(ptx.substr(0, ptx.find('\0')), '\n')) {
    code.append(line) += '\n';
    const std::string_view statement = trim(line);
    const std::string_view opcode = opcode_of(statement);
    if (opcode != "mul.rn.f64" && opcode != "div.rn.f64" && opcode != "rcp.rn.f64") continue;
    const std::string_view result =
        trim(statement.substr(0, statement.find(',')).substr(opcode.size()));
    code += fmt::format("\tmul.rn.f64 {0}, {0}, 0d{1:016X};\n", result, factor_bits(site++));
  }
  return code;
}

}  // namespace kevo::gpu
