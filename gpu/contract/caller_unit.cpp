#include <fmt/format.h>

#include "gpu/contract/export_code.hpp"
#include "gpu/contract/includes.hpp"
#include "gpu/contract/source_parts.hpp"
#include "gpu/contract/units.hpp"

namespace kevo {
namespace {

/// The header's pointers may be of other types than those of Args, such as uint16_t for bf16.
constexpr std::string_view start = R"(
struct KevoPointer {
  const void* address;
  template <class T> operator T*() const { return static_cast<T*>(const_cast<void*>(address)); }
};
#define KEVO_ENTRY extern "C" __attribute__((visibility("default")))
#define KEVO_ARGS const auto& a = *static_cast<const kevo_caller::Args*>(args)
)";

constexpr std::string_view cpu_call = R"(
void kevo_insist(int status) {{
  if (status == KEVO_OK) return;
  std::fputs(status == KEVO_NOT_COVERED ? "it answers KEVO_NOT_COVERED" : "it answers KEVO_FAILED", stderr);
  std::_Exit(1);
}}
KEVO_ENTRY void kevo_entry(const void* args) {{
  KEVO_ARGS;
  kevo_insist(kevo_{name}({arguments}));
}}
)";

constexpr std::string_view cpu_prepare = R"(
KEVO_ENTRY void kevo_prepare(const void* args) {{
  KEVO_ARGS;
  kevo_insist(kevo_{name}_prepare({constants}));
}}
KEVO_ENTRY void kevo_prepared_bytes(const void* args) {{
  KEVO_ARGS;
  *static_cast<uint64_t*>(a.prepared) = kevo_{name}_prepared_bytes();
}}
)";

constexpr std::string_view cuda_call = R"(
const char* kevo_failure(int status) {{
  if (status == KEVO_OK) return nullptr;
  return status == KEVO_NOT_COVERED ? "it answers KEVO_NOT_COVERED" : cudaGetErrorString(cudaGetLastError());
}}
KEVO_ENTRY const char* kevo_entry(const void* args, cudaStream_t stream) {{
  KEVO_ARGS;
  thread_local void* workspace = nullptr;
  thread_local size_t held = 0;
  if (const size_t needed = kevo_{name}_workspace_bytes({values}); needed > held) {{
    cudaFree(workspace);
    if (cudaMalloc(&workspace, held = needed) != cudaSuccess) return kevo_failure(KEVO_FAILED);
  }}
  return kevo_failure(kevo_{name}({arguments}, workspace, stream));
}}
)";

constexpr std::string_view cuda_prepare = R"(
KEVO_ENTRY const char* kevo_prepare(const void* args, cudaStream_t stream) {{
  KEVO_ARGS;
  return kevo_failure(kevo_{name}_prepare({constants}, stream));
}}
KEVO_ENTRY uint64_t kevo_prepared_bytes() {{
  return kevo_{name}_prepared_bytes();
}}
)";

std::string pointer(const std::string& member) {
  return fmt::format("KevoPointer{{a.{}}}", member);
}

}  // namespace

std::string export_caller_unit(const Problem& problem) {
  std::vector<std::string> arguments;
  std::vector<std::string> constants;
  std::vector<std::string> values;
  values.reserve(problem.scalars.size() + problem.dims.size());
  for (const auto& tensors : {problem.inputs, problem.outputs}) {
    for (const Tensor& tensor : tensors) {
      arguments.push_back(pointer(tensor.name));
      if (tensor.constant) constants.push_back(pointer(tensor.name));
    }
  }
  constants.push_back(pointer("prepared"));
  if (problem.has_constants()) arguments.push_back(pointer("prepared"));
  for (const Scalar& scalar : problem.scalars) values.push_back("a." + scalar.name);
  for (const Dim& dim : problem.dims) {
    if (dim.is_dynamic()) values.push_back("a." + dim.name);
  }
  arguments.insert(arguments.end(), values.begin(), values.end());

  const bool cuda = problem.target == Target::cuda;
  std::string calls(cuda ? cuda_call : cpu_call);
  if (problem.has_constants()) calls += cuda ? cuda_prepare : cpu_prepare;
  const std::string name = export_name(problem);
  const std::string args = signature(problem);
  return fmt::format("#include \"{}.h\"\n#include <cstdio>\n#include <cstdlib>\n{}", name,
                     implied_includes(problem.target, args)) +
         "namespace kevo_caller {\nnamespace kevo { struct f16; struct bf16; struct e4m3; struct "
         "e5m2; }\n" +
         args + "}\n" + std::string(start) +
         fmt::format(fmt::runtime(calls), fmt::arg("name", name),
                     fmt::arg("arguments", fmt::to_string(fmt::join(arguments, ", "))),
                     fmt::arg("constants", fmt::to_string(fmt::join(constants, ", "))),
                     fmt::arg("values", fmt::to_string(fmt::join(values, ", "))));
}

}  // namespace kevo
