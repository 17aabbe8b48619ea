// What the CUDA worker and its kevo-export-host say to each other, as plain bytes: they are built
// together. A request is followed by its calls, each in a message with its buffers' descriptors.
#pragma once

#include <cstring>

#include "gpu/judge/device.hpp"
#include "gpu/sandbox/runner_manifest.hpp"

namespace kevo::gpu {

/// Its standard input is the socket.
inline constexpr int export_library_descriptor = 3;

struct ExportRequest {
  enum class Kind { start, run, run_on_two_streams, prepare, tell_prepared_bytes, tell_heap_bytes };

  Kind kind = Kind::run;  ///< The first is `start`, which opens the GPU.
  std::size_t calls = 0;
};

struct ExportCall {
  struct Tensor {
    std::uint64_t buffer;  ///< Its serial; 0 for a null pointer, which has no descriptor.
    std::size_t buffer_bytes;
    std::size_t offset;
    std::size_t bytes;
    bool writable;
  };

  Placement placement;
  CacheState cache;
  bool timed;
  double seconds;
  std::size_t tensor_count;
  Tensor tensors[RunnerManifest::max_regions];
  char args[sizeof RunnerManifest::args];
};

struct ExportAnswer {
  double value;  ///< Milliseconds, or bytes.
  Verdict verdict;
  char reason[512];
};

template <class Message>
std::string bytes_of(const Message& message) {
  return {reinterpret_cast<const char*>(&message), sizeof message};
}

/// Removes it from the start of `received`, which must hold all of it.
template <class Message>
Message take_message(std::string& received) {
  Message message{};
  std::memcpy(&message, received.data(), sizeof message);
  received.erase(0, sizeof message);
  return message;
}

}  // namespace kevo::gpu
