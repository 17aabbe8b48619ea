#include "gpu/protocol/frames.hpp"

#include "util/error.hpp"

namespace kevo::gpu {
namespace {

constexpr std::size_t header_bytes = 4;
constexpr std::size_t largest_frame = std::size_t{256} << 20U;

}  // namespace

std::string framed(std::string_view payload) {
  std::string frame;
  for (std::size_t i = 0; i < header_bytes; ++i)
    frame += static_cast<char>(payload.size() >> 8 * i);
  return frame.append(payload);
}

std::optional<std::string> take_frame(std::string& received) {
  if (received.size() < header_bytes) return std::nullopt;
  std::size_t length = 0;
  for (std::size_t i = 0; i < header_bytes; ++i) {
    length |= std::size_t{static_cast<unsigned char>(received[i])} << 8 * i;
  }
  if (length > largest_frame) throw Error("a worker's stream holds something other than frames");
  if (received.size() < header_bytes + length) return std::nullopt;
  std::string payload = received.substr(header_bytes, length);
  received.erase(0, header_bytes + length);
  return payload;
}

}  // namespace kevo::gpu
