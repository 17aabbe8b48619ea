#include "daemon/judging/devices/nvml.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <optional>

namespace kevo::nvml {
namespace {

constexpr int success = 0;

/// The layout that the `_v2` listings fill in.
struct ProcessEntry {
  unsigned pid;
  std::uint64_t memory_bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

using TextCall = int (*)(void* card, char* text, unsigned size);
using ListCall = int (*)(void* card, unsigned* count, ProcessEntry* entries);

struct Library {
  int (*initialise)();
  int (*count)(unsigned*);
  int (*handle)(unsigned index, void** card);
  TextCall uuid;
  TextCall name;
  ListCall computing;
  ListCall drawing;
};

std::optional<Library> load() {
  void* file = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto find = [file]<class Call>(Call& call, const char* name) {
    call = reinterpret_cast<Call>(dlsym(file, name));
    return call != nullptr;
  };
  Library calls{};
  const bool whole = file != nullptr && find(calls.initialise, "nvmlInit_v2") &&
                     find(calls.count, "nvmlDeviceGetCount_v2") &&
                     find(calls.handle, "nvmlDeviceGetHandleByIndex_v2") &&
                     find(calls.uuid, "nvmlDeviceGetUUID") &&
                     find(calls.name, "nvmlDeviceGetName") &&
                     find(calls.computing, "nvmlDeviceGetComputeRunningProcesses_v2") &&
                     find(calls.drawing, "nvmlDeviceGetGraphicsRunningProcesses_v2");
  return whole ? std::optional(calls) : std::nullopt;
}

const std::optional<Library>& library() {
  static const std::optional<Library> loaded = load();
  return loaded;
}

std::string text_from(TextCall call, void* card) {
  std::array<char, 256> text{};
  return call(card, text.data(), text.size() - 1) == success ? text.data() : "";
}

std::set<pid_t> ids_from(ListCall call, void* card) {
  std::array<ProcessEntry, 1024> entries{};
  unsigned count = entries.size();
  std::set<pid_t> ids;
  if (call(card, &count, entries.data()) != success) return ids;
  for (unsigned i = 0; i < count; ++i) ids.insert(static_cast<pid_t>(entries.at(i).pid));
  return ids;
}

}  // namespace

std::vector<Card> cards() {
  std::vector<Card> found;
  unsigned count = 0;
  if (!library() || library()->initialise() != success || library()->count(&count) != success) {
    return found;
  }
  for (unsigned index = 0; index < count; ++index) {
    void* handle = nullptr;
    if (library()->handle(index, &handle) != success) continue;  // lost, or not ours to use
    found.push_back({.handle = handle,
                     .uuid = text_from(library()->uuid, handle),
                     .name = text_from(library()->name, handle)});
  }
  return found;
}

std::set<pid_t> computing_on(const Card& card) {
  std::set<pid_t> ids = ids_from(library()->computing, card.handle);
  for (const pid_t id : ids_from(library()->drawing, card.handle)) ids.erase(id);
  return ids;
}

}  // namespace kevo::nvml
