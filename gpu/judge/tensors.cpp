#include "gpu/judge/tensors.hpp"

#include <algorithm>

#include "evo/types/expression.hpp"

namespace kevo::gpu {

Span span_of(const Tensor& tensor, const DimValues& dims) {
  Span span{.type = tensor.type, .count = element_count(tensor, dims)};
  span.layout.axes = static_cast<int>(tensor.strides.size());
  if (span.layout.is_dense()) return span;
  std::ranges::reverse_copy(extents_of(tensor, dims), span.layout.extents);
  std::ranges::reverse_copy(strides_of(tensor, dims), span.layout.strides);
  return span;
}

HeldTensor hold_like(Device& device, Span span) {
  std::unique_ptr<Buffer> buffer = device.allocate(span.bytes());
  span.buffer = buffer.get();
  span.offset = 0;
  return {std::move(buffer), span};
}

HeldTensor hold(Device& device, const Span& from, ElementType type) {
  HeldTensor held = hold_like(device, {.type = type, .count = from.count});
  device.convert(from, held.span);
  return held;
}

}  // namespace kevo::gpu
