#pragma once

#include <functional>

#include "gpu/cuda/driver.hpp"

namespace kevo::gpu {

/// The work that a function puts on the stream, captured so that one launch replays it.
class Graph {
 public:
  /// Passes on what `enqueue` throws.
  Graph(const Context& context, const std::function<void()>& enqueue);
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// False if it queued nothing, or did what cannot be captured, such as waiting for the device.
  bool is_captured() const { return handle_ != nullptr; }
  void launch() const;

 private:
  const Context& context_;
  CUgraphExec handle_ = nullptr;
};

}  // namespace kevo::gpu
