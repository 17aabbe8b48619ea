#include "gpu/cuda/graph.hpp"

#include <exception>

namespace kevo::gpu {

Graph::Graph(const Context& context, const std::function<void()>& enqueue) : context_(context) {
  check(cuStreamBeginCapture(context.stream(), CU_STREAM_CAPTURE_MODE_RELAXED), "capture a graph");
  std::exception_ptr failure;
  try {
    enqueue();
  } catch (...) {
    failure = std::current_exception();
  }
  CUgraph graph = nullptr;
  if (cuStreamEndCapture(context.stream(), &graph) == CUDA_SUCCESS) {
    std::size_t nodes = 0;
    cuGraphGetNodes(graph, nullptr, &nodes);
    if (!failure && nodes > 0 && cuGraphInstantiate(&handle_, graph, 0) != CUDA_SUCCESS)
      handle_ = nullptr;
    cuGraphDestroy(graph);
  }
  if (failure) std::rethrow_exception(failure);
  if (is_captured()) cuGraphUpload(handle_, context.stream());  // or the first launch pays for it
}

Graph::~Graph() {
  if (is_captured() && !context_.is_lost()) cuGraphExecDestroy(handle_);
}

void Graph::launch() const {
  check(cuGraphLaunch(handle_, context_.stream()), "launch a graph");
}

}  // namespace kevo::gpu
