#include "gpu/judge/operands.hpp"

#include "evo/vocabulary/expression.hpp"
#include "gpu/judge/shapes.hpp"
#include "gpu/protocol/serve.hpp"

namespace kevo::gpu {
namespace {

std::vector<Operand> operands_of(const Problem& problem, const DimValues& dims, bool wide) {
  std::vector<Operand> operands;
  const auto add = [&](const Tensor& tensor, bool output) {
    const ElementType type = wide && is_floating(tensor.type) ? ElementType::f64 : tensor.type;
    operands.push_back({.name = tensor.name,
                        .extents = extents_of(tensor, dims),
                        .span = {.type = type, .count = element_count(tensor, dims)},
                        .writable = output || tensor.inout,
                        .output = output});
  };
  for (const Tensor& input : problem.inputs) add(input, false);
  for (const Tensor& output : problem.outputs) add(output, true);
  return operands;
}

}  // namespace

Operands::Operands(Device& device, const Problem& problem, const DimValues& dims, bool wide)
    : device_(device), problem_(problem), dims_(dims) {
  call_.operands = operands_of(problem, dims, wide);
  for (Operand& operand : call_.operands) {
    operand.span.buffer = &slots_.emplace_back(device, operand.span.bytes()).buffer();
  }
}

std::int64_t Operands::bytes_for(const Problem& problem, const DimValues& dims, bool wide) {
  std::size_t bytes = 0;
  for (const Operand& operand : operands_of(problem, dims, wide)) bytes += operand.span.bytes();
  return static_cast<std::int64_t>(bytes);
}

void Operands::stage(const Trial& trial, double rescale, const Jitter& jitter) {
  call_.args = pack_args(problem_, trial.values);
  call_.scalars = trial.values.scalars;
  call_.placement = trial.family->placement;
  call_.cache = trial.values.cache;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    slots_[i].place(call_.placement);
    call_.operands[i].span.offset = slots_[i].offset();
  }
  fills_.clear();
  for (std::size_t i = 0; i < problem_.inputs.size(); ++i) {
    fills_.push_back(input_fill(problem_, trial, i, rescale));
    fills_[i].jitter = jitter;
    if (!call_.operands[i].writable) device_.fill(call_.operands[i].span, fills_[i]);
  }
}

void Operands::prepare_rehearsal() {
  for (std::size_t i = rehearsal_slots_.size(); i < fills_.size(); ++i) {
    Span span = call_.operands[i].span;
    span.buffer = &rehearsal_slots_.emplace_back(device_, span.bytes()).buffer();
    span.offset = 0;
    Fill other = fills_[i];
    other.seed = mix(~other.seed);
    device_.fill(span, other);
    call_.operands[i].rehearsal = span;
  }
}

double Operands::run(Program& program, double seconds, bool timed) {
  send_heartbeat();
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Operand& operand = call_.operands[i];
    if (operand.output) {
      slots_[i].poison_data();
    } else if (operand.writable) {
      device_.fill(operand.span, fills_[i]);
    }
  }
  if (timed && device_.rehearses()) prepare_rehearsal();
  call_.seconds = seconds;
  call_.timed = timed;
  return program.run(call_);
}

void Operands::check_margins() const {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    if (call_.operands[i].writable) slots_[i].check_margins(call_.operands[i].name);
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
