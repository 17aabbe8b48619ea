#include "gpu/contract/export_code.hpp"

#include <fmt/format.h>

#include "gpu/contract/export/interface.hpp"
#include "gpu/contract/export/regions.hpp"
#include "gpu/contract/export/templates.hpp"
#include "gpu/contract/includes.hpp"
#include "gpu/contract/overloads.hpp"
#include "gpu/contract/source_parts.hpp"
#include "gpu/contract/units.hpp"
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

std::string source_name(const Problem& problem, const std::string& part) {
  return export_name(problem) + (part == "champion" ? "" : "." + part) + problem.source_extension();
}

/// Its source, and the headers that this includes.
Files kernel_files(const Problem& problem, const ExportedKernels& exported,
                   const ExportedKernel& kernel) {
  const Candidate& candidate = kernel.candidate;
  const std::string preamble = declarations(problem, candidate, flavour_of(problem, candidate));
  const std::string code = preamble + candidate.source;

  Files files = header_files(problem, candidate.source);
  Files values = interface_values(problem);
  values["library"] =
      template_flag(files.contains(fmt::format("{}/kevo/basics.cuh", include_folder)));
  std::vector<std::string> headers = prelude_headers(problem.target, code);
  if (problem.target == Target::cuda) {
    headers.insert(headers.end(), {"plan_record.h", "tensor_maps.h", "launcher.h"});
  } else {
    files["kevo/processor_check.h"] = prelude_files().at("processor_check.h");
  }
  values["prelude"] = "";
  for (const std::string& header : headers) {
    files["kevo/" + header] = prelude_files().at(header);
    values["prelude"] += fmt::format("#include \"kevo/{}\"\n", header);
  }
  values["kernel_name"] = kernel.name;
  values["purpose"] = kernel.purpose;
  values["namespace"] = fmt::format("kevo_{}_detail{}", export_name(problem),
                                    kernel.name == "champion" ? "" : "_" + kernel.name);
  values["locks"] = template_flag(needs_lock(problem, exported, candidate));
  values["prepares"] = template_flag(has_prepare(problem, candidate.source));
  values["includes"] = leading_includes(problem.target, preamble, candidate.source,
                                        kernel_constants(problem, candidate));
  values["declarations"] = overloaded_built_ins(problem.target, candidate.source) + preamble;
  values["source"] = without_c_linkage(guard_launches(candidate.source));
  files[source_name(problem, kernel.name)] = fill_export_template("kernel.in", values);
  return files;
}

/// The dispatcher and the fallback must also run where the champion cannot.
std::vector<std::string> flags_of(const Problem& problem, const ExportedKernels& exported,
                                  const std::string& part) {
  std::vector<std::string> flags = kernel_flags(problem.target);
  if (problem.target == Target::cpu) {
    if (part == "dispatch" || part == "fallback") return flags;
    const Environment& judged = exported.environment;
    if (judged.machine_flags.empty()) flags.push_back("-march=" + judged.architecture);
    append_words(flags, judged.machine_flags);
    return flags;
  }
  flags.push_back(gencode_flag(exported.environment.architecture));
  if (part == "fallback") {
    flags.push_back(fmt::format("-gencode=arch=compute_{0},code=compute_{0}",
                                fallback_capability(problem, exported)));
  }
  return flags;
}

}  // namespace

std::string export_name(const Problem& problem) {
  return replace_all(problem.name, "-", "_");
}

Files export_code(const Problem& problem, const ExportedKernels& exported) {
  Files values = interface_values(problem);
  values.merge(dispatch_values(problem, exported));
  values.merge(region_values(problem));
  Files files{{"kevo/overlap.h", prelude_files().at("overlap.h")},
              {export_name(problem) + ".h", fill_export_template("header.in", values)},
              {source_name(problem, "dispatch"), fill_export_template("dispatch.in", values)},
              {"kevo/call.h", fill_export_template("call.in", values)}};
  for (const ExportedKernel& kernel : list_kernels(problem, exported))
    files.merge(kernel_files(problem, exported, kernel));
  return files;
}

SourceFlags export_sources(const Problem& problem, const ExportedKernels& exported) {
  SourceFlags sources{{source_name(problem, "dispatch"), flags_of(problem, exported, "dispatch")}};
  for (const ExportedKernel& kernel : list_kernels(problem, exported)) {
    sources[source_name(problem, kernel.name)] = flags_of(problem, exported, kernel.name);
  }
  return sources;
}

std::string export_whole_unit(const Problem& problem) {
  // The kernel is last, since its macros could reach what follows it.
  return fmt::format("#include \"{}\"\n{}#include \"{}\"\n", source_name(problem, "dispatch"),
                     export_caller_unit(problem), source_name(problem, "champion"));
}

std::string export_cubin_unit(const Problem& problem) {
  return fill_export_template("cuda_cubin.in", interface_values(problem));
}

std::string export_probe_unit(const Problem& problem) {
  return fill_export_template(std::string(name_of(problem.target)) + "_probe.in",
                              interface_values(problem));
}

}  // namespace kevo
