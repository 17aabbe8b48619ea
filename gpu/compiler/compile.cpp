#include "gpu/compiler/compile.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/compiler/compile_cache.hpp"
#include "gpu/compiler/diagnostics.hpp"
#include "gpu/compiler/rules.hpp"
#include "gpu/compiler/toolchain.hpp"
#include "gpu/contract/export_code.hpp"
#include "gpu/contract/includes.hpp"
#include "gpu/contract/source_parts.hpp"
#include "gpu/contract/units.hpp"
#include "gpu/sandbox/confinement.hpp"
#include "gpu/sandbox/fault.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/printable.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

using namespace std::string_literals;

std::unique_ptr<Toolchain> toolchain_for(Target target) {
  return target == Target::cuda ? cuda_toolchain() : cpu_toolchain();
}

bool has_folder(const Compile& order) {
  return !order.folder.empty();
}

bool builds_reference(const Compile& order) {
  return order.product == Product::truth || order.product == Product::single ||
         order.product == Product::perturbed;
}

/// A runner is killed, and so never flushes.
std::string experiment_unit(const Problem& problem, const Candidate& candidate) {
  std::string unit = kernel_unit(problem, candidate, Flavour::kernel);
  if (problem.target == Target::cuda) return unit;
  return "#include <cstdio>\nstatic const int kevo_unbuffered = setvbuf(stdout, 0, _IONBF, 0);\n" +
         unit;
}

std::string unit_text(const Compile& order) {
  const Problem& problem = order.problem;
  try {
    switch (order.product) {
      case Product::experiment:
        return experiment_unit(problem, order.candidate);
      case Product::kernel:
      case Product::inspected:
      case Product::listed:
        return kernel_unit(problem, order.candidate, flavour_of(problem, order.candidate));
      case Product::single:
        return single_unit(problem);
      case Product::truth:
      case Product::perturbed:
        return kernel_unit(problem, {.source = problem.reference()}, Flavour::truth);
      case Product::baseline:
        return baseline_unit(problem);
      case Product::inputs:
        return inputs_unit(problem);
      case Product::export_library:
        return has_folder(order) ? export_caller_unit(problem) : export_whole_unit(problem);
      case Product::export_cubin:
        return export_cubin_unit(problem);
      case Product::export_probe:
        break;
    }
    return export_probe_unit(problem);
  } catch (const Error& error) {
    throw Fault(Verdict::compile_error, error.what());
  }
}

std::vector<std::string> baseline_arguments(const BaselineSettings& settings,
                                            Toolchain& toolchain) {
  std::vector<std::string> arguments;
  for (const std::string& source : settings.sources) {
    std::ranges::copy(toolchain.source_arguments(source), std::back_inserter(arguments));
  }
  arguments.insert(arguments.end(), settings.flags.begin(), settings.flags.end());
  for (const std::string& folder : settings.includes) arguments.push_back("-I" + folder);
  for (const std::string& library : settings.libraries) {
    std::ranges::copy(toolchain.library_arguments(library), std::back_inserter(arguments));
  }
  return arguments;
}

/// The inputs are made on the host, whatever the problem's target.
Target target_of(const Compile& order) {
  return order.product == Product::inputs ? Target::cpu : order.problem.target;
}

bool prepares(const Compile& order) {
  if (order.product == Product::export_library) return order.problem.has_constants();
  return has_prepare(order.problem,
                     builds_reference(order) ? order.problem.reference() : order.candidate.source);
}

/// The user's own code, which may read files that the order does not hold.
bool is_trusted(const Compile& order) {
  return order.product == Product::baseline || order.product == Product::inputs;
}

/// Writes what the unit needs beside it, and returns the compiler's further arguments.
std::vector<std::string> write_sources(const Compile& order, Toolchain& toolchain, Job& job) {
  if (is_trusted(order)) {
    job.trusted = true;
    write_files(job.folder, order.problem.files);
    if (order.product == Product::inputs) return {};
    return baseline_arguments(order.problem.baseline, toolchain);
  }
  std::vector<std::string> arguments{"-I"s + include_folder};
  if (!has_folder(order)) {
    ExportedKernels exported{.environment = {.architecture = order.architecture},
                             .champion = order.candidate};
    if (order.reentrant) exported.reentrant = {order.candidate};
    write_files(job.folder, export_code(order.problem, exported));
    return arguments;
  }
  write_files(job.folder, order.folder);
  for (const auto& [name, content] : order.folder) {
    const bool is_source = name.ends_with(".cu") || name.ends_with(".cpp");
    if (is_source && !contains(name, "/")) arguments.push_back("./" + name);
  }
  return arguments;
}

/// An export runs unconfined once its user has read it, so it must hold nothing that a reader
/// misses.
void require_printable(std::string_view source) {
  if (const auto line = first_unprintable_line(source)) {
    throw Fault(Verdict::forbidden,
                fmt::format("line {} has a control character or a direction override, which can "
                            "hide code from a reader; remove it",
                            *line));
  }
}

Compiled build(const Compile& order, Toolchain& toolchain, Job job) {
  require_printable(order.candidate.source);
  const std::string unit = target_of(order) == Target::cuda ? "kevo-unit.cu" : "kevo-unit.cpp";
  write_file(job.folder / unit, unit_text(order));
  if (!has_folder(order)) write_files(job.folder / "kevo", prelude_files());
  if (is_kernel(order.product)) {
    refuse_forbidden_words(order.problem.rules, order.candidate.source);
    refuse_kevos_namespace(order.candidate.source);
  }
  job.may_print = order.product == Product::experiment;
  job.lists = order.product == Product::listed;
  job.reports = job.lists || order.product == Product::inspected;
  if (is_kernel(order.product) || job.may_print || builds_reference(order)) {
    job.may_write_globals = job.may_print || builds_reference(order) ||
                            flavour_of(order.problem, order.candidate) == Flavour::reference;
    job.perturbs_products = order.product == Product::perturbed;
    job.deterministic = is_kernel(order.product) && order.problem.rules.deterministic;
    write_files(job.folder,
                header_files(order.problem, builds_reference(order) ? order.problem.reference()
                                                                    : order.candidate.source));
    return toolchain.build_kernel(job, unit, order.architecture);
  }
  std::vector<std::string> command =
      toolchain.library_command(order.architecture, order.machine_flags);
  if (order.product == Product::export_cubin) std::ranges::replace(command, "-shared"s, "-cubin"s);
  command.insert(command.end(), {unit, "-o", "kevo-output"});
  std::ranges::copy(write_sources(order, toolchain, job), std::back_inserter(command));
  run_program(job, command);
  return {.binary = {.image = read_file(job.folder / "kevo-output")}};
}

Compiled build_or_reuse(const Compile& order, Toolchain& toolchain, Job job) {
  if (is_trusted(order)) return build(order, toolchain, job);
  static std::map<Target, Id> toolchain_ids;
  Id& known = toolchain_ids[order.problem.target];
  if (known.empty()) known = id_of({encode(Response{.body = toolchain.describe(job)})});
  job.toolchain_id = known;

  const Id name = id_of({known, encode(Request{.body = order})});
  if (const auto cached = compile_cache().load(name)) {
    return std::get<Compiled>(decode_response(*cached).body);
  }
  Compiled compiled = build(order, toolchain, job);
  // The disassembler may be installed by the next call.
  if (order.product == Product::listed && compiled.assembly.empty()) return compiled;
  compile_cache().store(name, encode(Response{.body = compiled}), headers_read(job));
  return compiled;
}

}  // namespace

Response answer_as_compiler(const Request& request) {
  const auto* order = std::get_if<Compile>(&request.body);
  const auto* question = std::get_if<DescribeToolchain>(&request.body);
  if (order == nullptr && question == nullptr) throw Error("a compiler has no device");
  const auto toolchain = toolchain_for(order ? target_of(*order) : question->target);
  const ScratchFolder folder;
  const Job job{
      .folder = folder.path(), .toolchain = toolchain->folders(), .limits = request.limits};
  if (question != nullptr) {
    should_confine(request.limits.allow_unconfined);
    return {.body = toolchain->describe(job)};
  }
  try {
    Compiled compiled = build_or_reuse(*order, *toolchain, job);
    compiled.binary.prepares = prepares(*order);
    return {.body = compiled};
  } catch (const Fault& fault) {
    const std::string reason = explain_compile_log(fault.what(), order->candidate.source);
    return {.body = Compiled{.rejection = rejection(fault.verdict(), reason)},
            .retiring = fault.verdict() == Verdict::timeout};
  }
}

}  // namespace kevo::gpu
