#include "gpu/judge/operands.hpp"

#include <atomic>

#include "evo/types/expression.hpp"
#include "gpu/contract/source_parts.hpp"
#include "gpu/judge/acceptance.hpp"
#include "gpu/judge/shapes.hpp"
#include "gpu/protocol/serve.hpp"

namespace kevo::gpu {
namespace {

std::vector<Tensor> tensors_of(const Problem& problem, bool fp64) {
  std::vector<Tensor> tensors = problem.inputs;
  tensors.insert(tensors.end(), problem.outputs.begin(), problem.outputs.end());
  for (Tensor& tensor : tensors) {
    if (fp64 && is_floating(tensor.type)) tensor.type = ElementType::f64;
  }
  return tensors;
}

/// Beside inputs of 8 or 16 bits, a wider one is wide on purpose, as the frequencies of a rotary
/// embedding are. The precision class does not let a kernel round it.
Jitter jitter_for(const Problem& problem, std::size_t input, Jitter jitter) {
  const auto is_narrow = [](const Tensor& tensor) {
    return is_floating(tensor.type) && size_of(tensor.type) < 4;
  };
  if (jitter.keeps_ties) return jitter;
  jitter.seed = random_bits(jitter.seed, input);
  if (!is_narrow(problem.inputs[input]) && std::ranges::any_of(problem.inputs, is_narrow) &&
      problem.precision > Precision::fp32) {
    jitter.amplitude *= allowed_unit_error(Precision::fp32) / allowed_unit_error(problem.precision);
    jitter.bits = 0;
  }
  return jitter;
}

}  // namespace

Operands::Operands(Device& device, const Problem& problem, InputMaker& inputs,
                   const DimValues& dims, bool fp64)
    : device_(device), problem_(problem), inputs_(inputs), dims_(dims) {
  for (const Tensor& tensor : tensors_of(problem, fp64)) {
    Span span = span_of(tensor, dims);
    const int alignment = std::max(tensor_alignment(tensor, problem.target), size_of(tensor.type));
    span.buffer = &slots_.emplace_back(device, span.bytes(), alignment).buffer();
    const bool output = call_.operands.size() >= problem.inputs.size();
    call_.operands.push_back({.name = tensor.name,
                              .extents = extents_of(tensor, dims),
                              .strides = strides_of(tensor, dims),
                              .span = span,
                              .constant = tensor.constant,
                              .writable = output || tensor.inout,
                              .output = output});
  }
}

std::int64_t Operands::bytes_for(const Problem& problem, const DimValues& dims, bool fp64) {
  std::size_t bytes = 0;
  for (const Tensor& tensor : tensors_of(problem, fp64)) bytes += span_of(tensor, dims).bytes();
  return static_cast<std::int64_t>(bytes);
}

void Operands::stage(const InputSet& set, double rescale, const Jitter& jitter) {
  static std::atomic<std::uint64_t> stagings = 0;
  call_.staging = ++stagings;
  call_.args = pack_args(problem_, set.values);
  call_.scalars = set.values.scalars;
  call_.placement = set.family->placement;
  call_.cache = set.values.cache;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].place(call_.placement);
    call_.operands[i].span.offset = slots_[i].offset();
    if (!call_.operands[i].span.layout.is_dense()) slots_[i].poison_data();
  }
  set_ = set;
  values_ = inputs_.values(set, rescale);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    values_[i].pattern.jitter = jitter_for(problem_, i, jitter);
    if (!call_.operands[i].writable) values_[i].write(device_, call_.operands[i].span);
  }
}

/// Constants are known ahead, so they rehearse as themselves, and so agree with what was prepared.
void Operands::prepare_rehearsal() {
  if (!rehearsal_.empty()) return;
  const std::vector<InputValues> others = inputs_.other_values(set_);
  for (std::size_t i = 0; i < others.size(); ++i) {
    Operand& operand = call_.operands[i];
    if (operand.constant) continue;
    operand.rehearsal = rehearsal_.emplace_back(hold_like(device_, operand.span)).span;
    others[i].write(device_, rehearsal_.back().span);
  }
}

const Call& Operands::next_call(double seconds, bool timed) {
  send_heartbeat();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (operand.output) {
      slots_[i].poison_data();
    } else if (operand.writable) {
      values_[i].write(device_, operand.span);
    }
  }
  if (timed && device_.rehearses()) prepare_rehearsal();
  call_.seconds = seconds;
  call_.timed = timed;
  return call_;
}

void Operands::check_margins() const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (!operand.writable) continue;
    slots_[i].check_margins(operand.name);
    if (!operand.span.layout.is_dense()) slots_[i].check_gaps(operand.span, operand.name);
  }
}

std::vector<Operand> Operands::results() const {
  std::vector<Operand> written = call_.operands;
  std::erase_if(written, [](const Operand& operand) { return !operand.writable; });
  return written;
}

std::uint64_t Operands::checksum(std::uint64_t key) const {
  std::uint64_t sum = key;
  for (const Operand& result : results()) sum = device_.checksum(*result.span.buffer, sum);
  return sum;
}

}  // namespace kevo::gpu
