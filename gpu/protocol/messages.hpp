// What workers speak. A worker keeps nothing that cannot be sent again, so that any worker can be
// replaced between two requests. It answers each with Heartbeats and then one other Response.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "evo/types/judgement.hpp"
#include "evo/types/kernel.hpp"
#include "evo/types/signature.hpp"
#include "gpu/protocol/binary.hpp"

namespace kevo::gpu {

struct WorkerLimits {
  double compile_seconds = 0;
  double run_seconds = 0;
  double sanitizer_seconds = 0;
  bool allow_unconfined = false;
  std::string python;
};

// ---- To a compiler ----

/// Answered with an Environment: `compiler`, and for the CPU `architecture`.
struct DescribeToolchain {
  Target target = Target::cuda;
};

/// `single` is the reference with float for double. `perturbed` is the truth with each product and
/// quotient made larger by up to `product_perturbation`. `inspected` is a kernel with its
/// compiler's report, and `listed` one with its assembly too. An `experiment` is a kernel that may
/// print.
enum class Product {
  kernel,
  truth,
  single,
  perturbed,
  baseline,
  inputs,
  export_probe,
  export_cubin,
  export_library,
  inspected,
  listed,
  experiment
};
constexpr auto names_of(Product) {
  return std::array{"kernel",         "truth",     "single",       "perturbed",
                    "baseline",       "inputs",    "export_probe", "export_cubin",
                    "export_library", "inspected", "listed",       "experiment"};
}

/// Whether it is a candidate, held to the problem's rules.
constexpr bool is_kernel(Product product) {
  return product == Product::kernel || product == Product::inspected || product == Product::listed;
}

inline constexpr double product_perturbation = 0x1p-36;

/// Answered with Compiled. The candidate matters only for a kernel and its export.
struct Compile {
  Problem problem;
  Product product = Product::kernel;
  Candidate candidate;
  std::string architecture;
  Files folder;  ///< For `export_library`: an exported folder, to build in place of the candidate.
  std::string machine_flags;  ///< For a CPU's export: see Environment.
  bool reentrant = false;     ///< The same: see Resources.
};

struct Compiled {
  std::optional<Judgement> rejection;
  Binary binary;
  Id code_hash;
  std::string report;  ///< Each function's registers and spills, or why loops are not vectorised.
  /// "== NAME" opens a function. "L12 TEXT" is an instruction from line 12 of the source, or from
  /// an unknown one for L0. Other lines are labels. Empty if nvdisasm is not installed.
  std::string assembly;
};

// ---- To a device worker ----

/// Answered with an Environment, its ceilings measured.
struct DescribeDevice {};

/// A problem with its own sources compiled.
struct CompiledProblem {
  Problem problem;
  Environment environment;
  Binary truth;  ///< This and the next are empty unless the reference is a kernel.
  Binary reference;
  std::optional<Binary> baseline;
  std::optional<Binary> inputs;
  std::optional<Binary> single;  ///< This and the next are absent unless they compile.
  std::optional<Binary> perturbed;
  std::map<std::string, Binary> listed;        ///< The listed C++ baselines, by name.
  std::map<std::string, std::string> unbuilt;  ///< For each of the others, what is not installed.
};

/// Answered with a Validation.
struct Validate {
  CompiledProblem compiled;
  bool versions_only = false;  ///< Only the baselines' names and versions are wanted.
};

/// Verify and time. Answered with a Judgement.
struct Measure {
  CompiledProblem compiled;
  Binary kernel;
  std::vector<std::string> extra_families;
  double best_ms = 0;
  bool every_family = false;  ///< For a source not seen before, ahead of any tuning.
  /// `compiled` has only the problem's version and the environment. A worker that does not hold
  /// that problem answers with ProblemUnknown.
  bool by_version = false;
  /// Only the timed inputs of this case are verified and timed, so the answer is no evidence.
  std::optional<int> only_case;
};

/// Answered with a Confirmation.
struct Confirm {
  CompiledProblem compiled;
  Binary challenger;
  Binary export_probe;
  std::optional<Binary> export_cubin;    ///< For CUDA; a CPU's probe is itself the kernel.
  std::optional<Binary> export_library;  ///< The same.
  std::optional<Binary> champion;
};

/// Verify on every family with a fresh seed, untimed. Answered with a Judgement.
struct Audit {
  CompiledProblem compiled;
  Binary kernel;
  /// In place of the kernel, the last main baseline: torch.compile, where the problem asks for it.
  /// The reason then has a line for each input set that fails.
  bool of_baseline = false;
};

/// A paired race of any two kernels. Answered with a Confirmation.
struct Race {
  CompiledProblem compiled;
  Binary challenger;
  Binary champion;
};

/// One unchecked run at each case, for a sanitizer or profiler to watch. Answered with a Judgement.
struct ToolRun {
  Problem problem;
  std::optional<Binary> inputs;
  Binary kernel;
  std::vector<Case> cases;
  bool is_profiled = false;  ///< It then needs the device to itself.
};

/// Verify and time an exported folder through its public header. Answered with a Confirmation.
struct CheckExport {
  CompiledProblem compiled;
  Binary library;
};

/// The run, for what it prints. Answered with a ToolOutput.
struct Experiment {
  ToolRun run;
};

/// The run under Nsight Compute. Answered with a ToolOutput.
struct Profile {
  ToolRun run;
};

struct Request {
  std::variant<DescribeToolchain, Compile, DescribeDevice, Validate, Measure, Confirm, Audit, Race,
               ToolRun, CheckExport, Experiment, Profile>
      body;
  WorkerLimits limits;
};

/// Still at work.
struct Heartbeat {};

/// The request could not be carried out, through no fault of a kernel.
struct Failure {
  std::string message;
};

struct ProblemUnknown {};

struct ToolOutput {
  std::string trouble;  ///< Why the run did not end well, if it did not.
  std::string text;     ///< What an experiment printed, or the profiler's details page as CSV.
  std::string samples;  ///< The profiler's source page as CSV.
};

struct Response {
  std::variant<Heartbeat, Failure, Environment, Compiled, Validation, Judgement, Confirmation,
               ProblemUnknown, ToolOutput>
      body;
  bool retiring = false;  ///< The worker is unfit for more, and exits.
};

// CBOR, with a version. Decoding throws Error on anything else.
std::string encode(const Request& request);
std::string encode(const Response& response);
Request decode_request(std::string_view bytes);
Response decode_response(std::string_view bytes);

}  // namespace kevo::gpu
