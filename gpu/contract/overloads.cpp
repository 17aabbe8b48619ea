#include "gpu/contract/overloads.hpp"

#include <algorithm>
#include <set>

#include "util/text.hpp"

namespace kevo {
namespace {

constexpr std::string_view c_functions =
    "abs ceil ceilf cos cosf erf erff exp exp2 exp2f expf fabs fabsf floor floorf fma fmaf fmax "
    "fmaxf fmin fminf log log2 log2f logf pow powf round roundf sin sinf sqrt sqrtf tanh tanhf";

constexpr std::string_view cuda_functions =
    "min max rsqrt rsqrtf __expf __logf __fdividef __ldg __ldcg __ldcs __stcg __stcs __shfl_sync "
    "__shfl_up_sync __shfl_down_sync __shfl_xor_sync atomicAdd atomicCAS atomicExch atomicMax "
    "atomicMin atomicSub make_float2 make_float3 make_float4 make_int2 make_int4 make_uint2 "
    "make_uint4";

std::string_view last_identifier(std::string_view text) {
  const auto start = std::find_if_not(text.rbegin(), text.rend(), is_identifier_character).base();
  return {start, text.end()};
}

/// Each NAME in `TYPE NAME(`, outside directives and line comments.
std::set<std::string_view> declared_names(std::string_view source) {
  std::set<std::string_view> names;
  for (const std::string_view line : split(source, '\n')) {
    if (trim(line).starts_with('#')) continue;
    std::vector<std::string_view> heads = split(line.substr(0, line.find("//")), '(');
    heads.pop_back();
    for (const std::string_view head : heads) {
      const std::string_view name = last_identifier(head);
      const std::string_view type =
          last_identifier(trim(head.substr(0, head.size() - name.size())));
      if (!type.empty() && type != "return" && type != "else") names.insert(name);
    }
  }
  return names;
}

}  // namespace

std::string overloaded_built_ins(Target target, std::string_view source) {
  std::string lines;
  for (const std::string_view name : declared_names(source)) {
    if (name.empty()) continue;
    if (mentions(c_functions, name) || (target == Target::cuda && mentions(cuda_functions, name))) {
      lines.append("using ::").append(name).append(";\n");
    }
  }
  return lines;
}

}  // namespace kevo
