// A problem as a value: everything in its folder, so that it can be archived and sent to a worker.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "evo/types/element_type.hpp"
#include "util/files.hpp"
#include "util/id.hpp"
#include "util/names.hpp"

namespace kevo {

enum class Target { cuda, cpu };
constexpr auto names_of(Target) {
  return std::array{"cuda", "cpu"};
}

/// The least precise arithmetic that a kernel may use.
enum class Precision { fp64, fp32, tf32, fp16, bf16, fp8 };
constexpr auto names_of(Precision) {
  return std::array{"fp64", "fp32", "tf32", "fp16", "bf16", "fp8"};
}

constexpr auto names_of(ElementType) {
  return std::array{"f64", "f32", "f16", "bf16", "e4m3", "e5m2", "i8", "u8", "i32", "u32", "i64"};
}

/// Which build of the reference is the truth: all floating tensors as double, or as declared.
enum class TruthKind { fp64, declared };
constexpr auto names_of(TruthKind) {
  return std::array{"fp64", "declared"};
}

enum class CacheState { cold, warm };
constexpr auto names_of(CacheState) {
  return std::array{"cold", "warm"};
}

using DimValues = std::map<std::string, std::int64_t>;

/// A fixed dim has `min == max` and is a compile-time constant; a dynamic one is a member of Args.
struct Dim {
  std::string name;
  std::int64_t min = 1;
  std::int64_t max = 1;
  std::int64_t multiple_of = 1;
  std::string at_least;  ///< Expressions over the dims before it, which narrow `min` and `max`.
  std::string at_most;

  bool is_dynamic() const { return min != max; }
};

/// Both ends are included.
struct Range {
  double low = 0;
  double high = 0;
};

struct Tensor {
  std::string name;
  ElementType type = ElementType::f32;
  std::vector<std::string> shape;  ///< Expressions over the dims; row-major.
  std::optional<Range> range;
  bool inout = false;                ///< An input that the kernel updates in place.
  std::vector<std::string> strides;  ///< In elements, one for each axis; empty if it is dense.
  int align = 0;  ///< The bytes that its address is a multiple of; 0 for the target's usual.
  bool constant = false;  ///< An input known ahead of the calls, which `prepare` may see.
  std::string file;       ///< Where an input's values come from: "x.npy", "m.safetensors:key".
  std::vector<double> sentinels;  ///< Exact values with a meaning of their own, in range or not.
  std::string at_least;  ///< Expressions for the ends of `range` that follow the dynamic dims.
  std::string at_most;
  bool finite = false;  ///< An input that never holds NaN or infinity.
};

/// A run-time argument, passed by value: f64, f32, i32, u32 or i64.
struct Scalar {
  std::string name;
  ElementType type = ElementType::f32;
  Range range;
};

/// A workload. It has a value for every dim, fixed ones too, and every scalar.
struct Case {
  DimValues dims;
  std::map<std::string, double> scalars;
  double weight = 1;
  CacheState cache = CacheState::cold;
  Files files;  ///< By input: what stands in for its `file` in this case.
};

/// How a Python baseline's function is run. With `setup` it is not timed, and returns the function
/// that is.
enum class BaselineMode { eager, setup, compile, max_autotune };
constexpr auto names_of(BaselineMode) {
  return std::array{"eager", "setup", "compile", "max-autotune"};
}

/// How to build and run a baseline: the main one, or one that `[[baselines]]` lists.
struct BaselineSettings {
  std::string name;                    ///< What reports call it, such as "cuBLAS".
  std::vector<std::string> sources;    ///< Further files of the problem's folder.
  std::vector<std::string> includes;   ///< Folders: absolute, or inside the problem's folder.
  std::vector<std::string> flags;      ///< For the compiler.
  std::vector<std::string> libraries;  ///< Names for `-l`.

  // Of the main one.
  bool optional = false;             ///< If it does not build, warn and use the plain reference.
  bool compile = false;              ///< Also time `baseline.py` under torch.compile.
  std::optional<bool> max_autotune;  ///< And under its max-autotune mode; by default on a GPU.

  // Of a listed one.
  std::string file;
  std::string function = "baseline";
  BaselineMode mode = BaselineMode::eager;
  std::vector<int> cases;                  ///< The indices of those that it runs; empty for all.
  std::vector<std::string> architectures;  ///< The same.
  Id digest;                               ///< Of its settings and sources.

  bool is_python() const { return file.ends_with(".py"); }
  bool runs_on(const std::string& architecture) const {
    const auto fits = [&](const std::string& start) { return architecture.starts_with(start); };
    return architectures.empty() || std::ranges::any_of(architectures, fits);
  }
};

/// What the user demands of every kernel, besides right results.
struct Rules {
  bool deterministic = false;       ///< The same inputs give the same bits.
  std::vector<std::string> forbid;  ///< Names that its source may not have, whole or as a part.
  std::vector<std::string> notes;   ///< For the model, and not enforced.
};

/// A library of headers that kernels may include.
struct HeaderFolder {
  std::string path;                  ///< Absolute, or inside the problem's folder; ends with '/'.
  std::string notes;                 ///< For the model.
  std::map<std::string, Id> hashes;  ///< Of each header, by its path within this folder.

  bool is_outside() const { return path.starts_with('/'); }
  /// A header's absolute path, or its name among the problem's files.
  std::string path_of(const std::string& name) const { return path == "./" ? name : path + name; }
};

struct Problem {
  std::string name;
  std::string description;
  Target target = Target::cuda;
  Precision precision = Precision::fp32;
  TruthKind truth = TruthKind::fp64;
  double tolerance_factor = 1;  ///< Multiplies the allowed error; reports say so when it is not 1.
  std::string flops;            ///< Expression for the operations needed; empty if not stated.
  double calls = 0;  ///< How often a larger workload, such as a model, calls it; 0 if not stated.
  std::vector<Dim> dims;  ///< In the order of the file, as are tensors and scalars.
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;
  std::vector<Scalar> scalars;
  std::vector<Case> cases;  ///< Never empty: without `[[cases]]`, one at the largest dims.
  std::vector<Case> untimed_cases;
  bool only_cases = false;  ///< No other dims or scalars are judged, or taken by an export.
  BaselineSettings baseline;
  std::vector<BaselineSettings> baselines;  ///< Only raced, so they are no part of `version`.
  Rules rules;
  std::vector<HeaderFolder> header_folders;
  Files files;     ///< The whole folder, `problem.toml` and `seeds/` included.
  Files data;      ///< The data files in use; see given_data.hpp.
  Id data_digest;  ///< Of the tensors in them.
  Id version;      ///< Changes with anything that can change a verdict or a time; seeds cannot.

  /// The timed ones first.
  std::vector<Case> all_cases() const {
    std::vector<Case> all = cases;
    all.insert(all.end(), untimed_cases.begin(), untimed_cases.end());
    return all;
  }
  /// ".cu" or ".cpp".
  std::string source_extension() const { return target == Target::cuda ? ".cu" : ".cpp"; }
  /// Whether the reference is a kernel. If not, there is no generation 0, and the search begins by
  /// porting `definition_file`.
  bool has_reference() const { return files.contains("reference" + source_extension()); }
  /// The file that says what is to be computed: the reference, `reference.py`, or the baseline.
  std::string definition_file() const {
    if (has_reference()) return "reference" + source_extension();
    return files.contains("reference.py") ? "reference.py" : "baseline" + source_extension();
  }
  bool defined_in_python() const { return definition_file().ends_with(".py"); }
  /// Then the truth is only as good as the baseline's own arithmetic.
  bool baseline_is_truth() const { return definition_file().starts_with("baseline"); }
  /// The file that defines a C++ baseline.
  std::string source_of(const BaselineSettings& settings) const {
    return settings.file.empty() ? "baseline" + source_extension() : settings.file;
  }
  bool races_max_autotune() const { return baseline.max_autotune.value_or(target == Target::cuda); }
  /// The version with the listed baselines, for a cache of what is made from both.
  Id version_with_baselines() const {
    Id all = version;
    for (const BaselineSettings& listed : baselines) all += listed.digest;
    return all;
  }
  /// Then Args has the member `prepared`.
  bool has_constants() const { return std::ranges::any_of(inputs, &Tensor::constant); }
  /// Whether `inputs.py` gives the user's own values for every input.
  bool has_example() const {
    const auto source = files.find("inputs.py");
    return source != files.end() &&
           ('\n' + source->second).find("\ndef example(") != std::string::npos;
  }
  const std::string& reference() const { return files.at("reference" + source_extension()); }
};

}  // namespace kevo
