// A problem's tensors as spans, and copies of them that the judge holds.
#pragma once

#include <memory>

#include "gpu/judge/device.hpp"

namespace kevo::gpu {

/// Laid out as the problem says, and in no buffer yet.
Span span_of(const Tensor& tensor, const DimValues& dims);

struct HeldTensor {
  std::unique_ptr<Buffer> buffer;
  Span span;
};

/// A new buffer for a span of this form. Its content is undefined.
HeldTensor hold_like(Device& device, Span span);

/// A dense copy.
HeldTensor hold(Device& device, const Span& from, ElementType type);

}  // namespace kevo::gpu
