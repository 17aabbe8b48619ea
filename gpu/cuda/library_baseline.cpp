#include "gpu/cuda/library_baseline.hpp"

#include <dlfcn.h>

#include "evo/vocabulary/error.hpp"
#include "gpu/contract/units.hpp"

namespace kevo::gpu {
namespace {

using Entry = const char* (*)(const void* args, CUstream stream);

class LibraryBaseline : public Program {
 public:
  LibraryBaseline(Gpu& gpu, Entry entry) : gpu_(gpu), entry_(entry) {}

  double run(const Call& call) override {
    const std::string args = args_with_addresses(call);
    return gpu_.time(call, nullptr, [&] {
      if (const char* failure = entry_(args.data(), gpu_.context().stream())) {
        throw Fault(Verdict::crash, failure);
      }
    });
  }

 private:
  Gpu& gpu_;
  Entry entry_;
};

}  // namespace

std::unique_ptr<Program> load_library_baseline(Gpu& gpu, const Binary& library) {
  // Kept open for good: the loader knows a library by its path, so no other may get this one.
  static std::vector<Descriptor> files;
  void* handle = dlopen(files.emplace_back(memory_file(library.image)).path().c_str(), RTLD_NOW);
  void* entry = handle != nullptr ? dlsym(handle, cuda_baseline_symbol) : nullptr;
  if (entry == nullptr) throw Error(std::string("cannot load the baseline: ") + dlerror());
  return std::make_unique<LibraryBaseline>(gpu, reinterpret_cast<Entry>(entry));
}

}  // namespace kevo::gpu
