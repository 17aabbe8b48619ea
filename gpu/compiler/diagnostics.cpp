#include "gpu/compiler/diagnostics.hpp"

#include <algorithm>
#include <array>

#include "util/text.hpp"

namespace kevo::gpu {
namespace {

struct Advice {
  std::array<std::string_view, 3> signs;  ///< Any of these in the log.
  std::string_view text;
};

constexpr std::array advice{
    Advice{{"plan_recorder.h"},
           "Define `__host__ __device__ void plan(Plan& p, Args a)` at file scope; it records each "
           "launch with LAUNCH(p, kernel, {.grid = ..., .block = ...}, arguments...)."},
    Advice{{"kevo-calls-run"}, "Define `void run(Args a)` at file scope."},
    Advice{{"kevo-calls-baseline"},
           "Define `void baseline(Args a, cudaStream_t stream)`, without the stream on the CPU."},
    Advice{{"has already been", "redefinition of", "conflicting declaration"},
           "Args, Plan, the dims and the knobs are declared by kevo: do not declare them again. A "
           "knob needs only its `// knob NAME: values` line."},
    Advice{{"out-of-order", "designator"},
           "Options keep this order: .grid, .block, .shared, .cluster, .cooperative, .dependent; "
           "and .size, .stride, .box, .swizzle."},
    Advice{{"cannot open source file", "No such file", "Permission denied"},
           "Only the toolchain's own headers, kevo's library for CUDA and the problem's header "
           "folders can be included."},
    Advice{{"::SharedTile(const"},
           "A tile cannot be copied. Take it, or its part, by reference: `auto&`."},
    Advice{{"is ambiguous"},
           "If kevo's library has that name too, delete yours, or leave out `using namespace kevo` "
           "and write kevo:: before the library's names."},
    Advice{{"identifier \"cuda", "identifier \"cuTensor", "identifier \"cublas"},
           "There is no host API. Use p.workspace<T>(count), p.zero(pointer, bytes), "
           "p.multiprocessors(), p.tensor_map(...) and LAUNCH's options."},
    Advice{{"kevo::Launch<", "LAUNCH("},
           "LAUNCH takes the kernel's name with all its template arguments, and then exactly the "
           "kernel's parameters."},
    Advice{{"uses too much shared data"},
           "Static shared memory ends at 48 KB. Declare `extern __shared__` and pass .shared = "
           "bytes to LAUNCH."},
    Advice{{"calling a __device__ function", "calling a __host__ function"},
           "A helper that a kernel calls must be __device__, and one that plan calls must be "
           "constexpr or __host__ __device__."},
    Advice{{"undefined reference to"},
           "A function that a .c file defines must be declared inside `extern \"C\" { }`."},
    Advice{{"declared implicitly", "math_functions.hpp)"},
           "CUDA already has that function: use it, or give yours another name."},
};

std::string first_errors(std::string_view log) {
  constexpr std::size_t max_line_length = 300;
  constexpr std::size_t enough = 2500;
  std::string text;
  for (const std::string_view line : split(log, '\n')) {
    if (trim(line).empty()) continue;
    if (text.size() > enough) return text + "...\n";
    text += shortened(line, max_line_length) + '\n';
  }
  return text;
}

/// What ptxas adds when it is verbose.
bool is_statistic(std::string_view note) {
  return note.starts_with("Compil") || note.starts_with("Function properties") ||
         note.starts_with("Used ") || contains(note, " bytes gmem") ||
         contains(note, " bytes stack frame");
}

}  // namespace

std::string explain_compile_log(std::string_view log, std::string_view source) {
  std::string text = first_errors(log);
  for (const auto& [signs, fix] : advice) {
    const bool applies = std::ranges::any_of(signs, [&](std::string_view sign) {
      return !sign.empty() && log.find(sign) != std::string_view::npos;
    });
    if (applies) text += std::string(fix) + '\n';
  }
  if (source.find("<<<") != std::string_view::npos) {
    text += "Launch with LAUNCH in plan, not with <<<>>>.\n";
  }
  return std::string(trim(text));
}

std::string performance_notes(std::string_view log) {
  constexpr std::size_t max_notes = 3;
  constexpr std::size_t max_note_length = 250;
  std::vector<std::string_view> codes;  // such as "(C7510)": ptxas repeats a note for each place
  std::string notes;
  for (const std::string_view line : split(log, '\n')) {
    if (!line.starts_with("ptxas") || codes.size() == max_notes) continue;
    const std::string_view note = trim(line.substr(line.find(':') + 1));
    if (is_statistic(note)) continue;
    const std::string_view code = note.substr(0, note.find(' '));
    if (std::ranges::count(codes, code) != 0) continue;
    codes.push_back(code);
    notes += shortened(note, max_note_length) + '\n';
  }
  return std::string(trim(notes));
}

}  // namespace kevo::gpu
