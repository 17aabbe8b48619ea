#include "gpu/judge/slot.hpp"

#include <fmt/format.h>

#include "gpu/contract/source_parts.hpp"

namespace kevo::gpu {

Slot::Slot(Device& device, std::size_t bytes)
    : device_(&device),
      bytes_(bytes),
      buffer_(device.allocate(bytes + tensor_alignment(device.target()))) {}

void Slot::place(Placement placement) {
  const std::size_t alignment = tensor_alignment(device_->target());
  offset_ = 0;
  if (placement == Placement::end) offset_ = (buffer_->bytes() - bytes_) / alignment * alignment;
  if (placement == Placement::barely_aligned) offset_ = alignment;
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

}  // namespace kevo::gpu
