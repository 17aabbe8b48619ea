#include "util/nvml.hpp"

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
using ClockCall = int (*)(void* card, int which, unsigned* mhz);

struct Library {
  int (*initialise)();
  int (*count)(unsigned*);
  int (*handle)(unsigned index, void** card);
  TextCall uuid;
  TextCall name;
  ListCall computing;
  ListCall drawing;
  // These may be null.
  ClockCall clock;
  ClockCall max_clock;
  int (*clock_reasons)(void* card, unsigned long long* reasons);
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
  if (!whole) return std::nullopt;
  find(calls.clock, "nvmlDeviceGetClockInfo");
  find(calls.max_clock, "nvmlDeviceGetMaxClockInfo");
  if (!find(calls.clock_reasons, "nvmlDeviceGetCurrentClocksEventReasons")) {
    find(calls.clock_reasons, "nvmlDeviceGetCurrentClocksThrottleReasons");  // before driver 535
  }
  return calls;
}

const std::optional<Library>& library() {
  static const std::optional<Library> loaded = load();
  return loaded;
}

std::string text_from(TextCall call, void* card) {
  std::array<char, 256> text{};
  return call(card, text.data(), text.size() - 1) == success ? text.data() : "";
}

int sm_mhz_from(ClockCall call, void* card) {
  constexpr int sm_clock = 1;
  unsigned mhz = 0;
  return call != nullptr && call(card, sm_clock, &mhz) == success ? static_cast<int>(mhz) : 0;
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

Clocks clocks_of(const Card& card) {
  // The power cap, the hardware's slowdown, the two thermal slowdowns and the power brake.
  constexpr unsigned long long power_or_heat = 0x4U | 0x8U | 0x20U | 0x40U | 0x80U;
  const Library& calls = *library();
  unsigned long long reasons = 0;
  const bool told =
      calls.clock_reasons != nullptr && calls.clock_reasons(card.handle, &reasons) == success;
  return {.sm_mhz = sm_mhz_from(calls.clock, card.handle),
          .max_sm_mhz = sm_mhz_from(calls.max_clock, card.handle),
          .held_back = told && (reasons & power_or_heat) != 0};
}

}  // namespace kevo::nvml
