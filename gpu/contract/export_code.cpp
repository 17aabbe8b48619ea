#include "gpu/contract/export_code.hpp"

#include <fmt/format.h>

#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/overloads.hpp"
#include "gpu/contract/source_parts.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// C linkage would escape the namespace and clash with other exports. A mere declaration keeps it:
/// that names something of the toolkit's or the C library's.
std::string without_c_linkage(std::string source) {
  constexpr std::string_view linkage = "extern \"C\"";
  for (std::size_t at = source.find(linkage); at != std::string::npos;
       at = source.find(linkage, at + 1)) {
    const std::size_t end = source.find_first_of(";{", at);
    if (end == std::string::npos) break;
    const std::string_view head = std::string_view(source).substr(at, end - at);
    if (source[end] == '{' || mentions(head, "__global__")) {
      source.replace(at, linkage.size(), "extern \"C++\"");
    }
  }
  return source;
}

std::string source_name(const Problem& problem, const std::string& role) {
  return export_name(problem) + (role == "champion" ? "" : "." + role) + problem.source_extension();
}

/// Its source, and the prelude headers that this includes.
Files kernel_files(const Problem& problem, const Role& role) {
  const Candidate& candidate = role.candidate;
  const std::string preamble = declarations(problem, candidate, flavour_of(problem, candidate));
  const std::string code = preamble + candidate.source;

  Files files;
  Files values = interface_values(problem);
  std::vector<std::string> headers = prelude_headers(problem.target, code);
  if (problem.target == Target::cuda) {
    headers.insert(headers.end(), {"plan_record.h", "tensor_maps.h", "launcher.h"});
  }
  values["prelude"] = "";
  for (const std::string& header : headers) {
    files["kevo/" + header] = prelude_files().at(header);
    values["prelude"] += fmt::format("#include \"kevo/{}\"\n", header);
  }
  values["role"] = role.name;
  values["purpose"] = role.purpose;
  values["namespace"] = fmt::format("kevo_{}_detail{}", export_name(problem),
                                    role.name == "champion" ? "" : "_" + role.name);
  values["prepares"] = template_flag(has_prepare(problem, candidate.source));
  values["includes"] = implied_includes(problem.target, code) + hoisted_includes(candidate.source);
  values["declarations"] = overloaded_built_ins(problem.target, candidate.source) + preamble;
  values["source"] = without_c_linkage(guard_launches(candidate.source));
  files[source_name(problem, role.name)] = fill_export_template("kernel.in", values);
  return files;
}

/// The dispatcher and the fallback must also run where the champion cannot.
std::vector<std::string> flags_of(const Problem& problem, const Lineup& lineup,
                                  const std::string& role) {
  std::vector<std::string> flags = kernel_flags(problem.target);
  if (problem.target == Target::cpu) {
    if (role == "dispatch" || role == "fallback") std::erase(flags, "-march=native");
    return flags;
  }
  flags.push_back(gencode_flag(lineup.environment.architecture));
  if (role == "fallback") {
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}",
                                fallback_capability(problem, lineup)));
  }
  return flags;
}

}  // namespace

std::string export_name(const Problem& problem) {
  return replace_all(problem.name, "-", "_");
}

Files export_code(const Problem& problem, const Lineup& lineup) {
  Files values = interface_values(problem);
  values.merge(dispatch_values(problem, lineup));
  Files files{{export_name(problem) + ".h", fill_export_template("header.in", values)},
              {source_name(problem, "dispatch"), fill_export_template("dispatch.in", values)},
              {"kevo/call.h", fill_export_template("call.in", values)}};
  for (const Role& role : roles_of(problem, lineup)) files.merge(kernel_files(problem, role));
  return files;
}

Files export_code(const Problem& problem, const Candidate& candidate,
                  const std::string& architecture) {
  return export_code(problem,
                     {.environment = {.architecture = architecture}, .champion = candidate});
}

SourceFlags export_sources(const Problem& problem, const Lineup& lineup) {
  SourceFlags sources{{source_name(problem, "dispatch"), flags_of(problem, lineup, "dispatch")}};
  for (const Role& role : roles_of(problem, lineup)) {
    sources[source_name(problem, role.name)] = flags_of(problem, lineup, role.name);
  }
  return sources;
}

std::string export_cubin_unit(const Problem& problem) {
  return fill_export_template("cuda_cubin.in", interface_values(problem));
}

std::string export_probe_unit(const Problem& problem) {
  return fill_export_template(std::string(name_of(problem.target)) + "_probe.in",
                              interface_values(problem));
}

}  // namespace kevo
