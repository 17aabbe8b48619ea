#include "gpu/cuda/library_program.hpp"

#include <dlfcn.h>

#include "gpu/cuda/graph.hpp"

namespace kevo::gpu {

void* library_symbol(const std::string& image, const std::string& name) {
  // Kept open: the loader knows a library by its path, so no other may get this one.
  static std::map<Id, Descriptor> files;
  Descriptor& file = files[id_of({image})];
  if (file.get() < 0) file = memory_file(image);
  void* handle = dlopen(file.path().c_str(), RTLD_NOW);
  void* symbol = handle != nullptr ? dlsym(handle, name.c_str()) : nullptr;
  if (symbol == nullptr) throw Error(std::string("cannot load the library: ") + dlerror());
  return symbol;
}

void LibraryProgram::enqueue(std::span<const Call> calls) {
  for (const Call& call : calls) {
    const std::string args = args_with_addresses(call);
    if (const char* failure = entry_(args.data(), gpu_.context().stream())) {
      throw Fault(Verdict::crash, failure);
    }
  }
}

double LibraryProgram::run(const Call& call) {
  has_run_ = true;
  return gpu_.time({&call, 1}, {}, [&] { enqueue({&call, 1}); });
}

double LibraryProgram::run_batch(std::span<const Call> calls) {
  const auto count = static_cast<double>(calls.size());
  // The first call may make handles and workspace, which a capture forbids.
  if (std::exchange(has_run_, true) && capturable_) {
    gpu_.expose(calls, {});
    std::optional<Graph> graph;
    try {
      graph.emplace(gpu_.context(), [&] { enqueue(calls); });
    } catch (const Fault&) {
      graph.reset();  // if it is not the capture's doing, it happens again below
    }
    capturable_ = graph && graph->is_captured();
    if (capturable_) return gpu_.time(calls, {}, [&] { graph->launch(); }) / count;
  }
  return gpu_.time(calls, {}, [&] { enqueue(calls); }) / count;
}

}  // namespace kevo::gpu
