#include "gpu/judge/slot.hpp"

#include <fmt/format.h>

#include "gpu/contract/source_parts.hpp"
#include "gpu/judge/input_sets.hpp"

namespace kevo::gpu {

Slot::Slot(Device& device, std::size_t bytes)
    : Slot(device, bytes, tensor_alignment(device.target())) {}

Slot::Slot(Device& device, std::size_t bytes, std::size_t alignment)
    : device_(&device),
      bytes_(bytes),
      alignment_(alignment),
      buffer_(device.allocate(bytes + alignment)) {}

void Slot::place(Placement placement) {
  offset_ = 0;
  if (placement == Placement::end) offset_ = (buffer_->bytes() - bytes_) / alignment_ * alignment_;
  if (placement == Placement::barely_aligned) offset_ = alignment_;
  poison_ = poison_for(placement);
  device_->set(*buffer_, 0, offset_, poison_);
  device_->set(*buffer_, offset_ + bytes_, buffer_->bytes() - offset_ - bytes_, poison_);
}

void Slot::poison_data() {
  device_->set(*buffer_, offset_, bytes_, poison_);
}

void Slot::check_margins(std::string_view name) const {
  const auto poison = static_cast<char>(poison_);
  const std::size_t end = offset_ + bytes_;
  const std::size_t before = device_->read(*buffer_, 0, offset_).find_last_not_of(poison);
  const std::size_t after =
      device_->read(*buffer_, end, buffer_->bytes() - end).find_first_not_of(poison);
  if (before != std::string::npos) {
    throw Fault(Verdict::crash, fmt::format("it wrote {} bytes before {}", offset_ - before, name));
  }
  if (after != std::string::npos) {
    throw Fault(Verdict::crash,
                fmt::format("it wrote {} bytes past the end of {}", after + 1, name));
  }
}

void Slot::check_gaps(const Span& tensor, std::string_view name) const {
  const std::unique_ptr<Buffer> clean = device_->allocate(buffer_->bytes());
  device_->set(*clean, 0, clean->bytes(), poison_);
  Span twin = tensor;
  twin.buffer = clean.get();
  device_->convert(tensor, twin);
  const std::uint64_t key = fresh_seed();
  if (device_->checksum(*clean, key) == device_->checksum(*buffer_, key)) return;
  throw Fault(Verdict::crash,
              fmt::format("it wrote to the gaps that the strides of {} leave", name));
}

}  // namespace kevo::gpu
