// libnvidia-ml.so.1 for the machine of machine.hpp. A handle is an index plus one.
#include <csignal>
#include <cstdint>
#include <cstdio>

#include "tests/service/stand_ins/machine.hpp"

namespace {

using namespace kevo::stand_in;

struct ProcessInfo {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

PretendedGpu gpu_of(std::uintptr_t handle) {
  return gpus().at(handle - 1);
}

int fill(const std::vector<int>& ids, unsigned* count, ProcessInfo* infos) {
  *count = 0;
  for (const int id : ids) infos[(*count)++] = {static_cast<unsigned>(id), 1U << 30U, ~0U, ~0U};
  return 0;
}

constexpr int sm_clock = 1;
constexpr int not_supported = 3;

template <class Number>
int tell_clocks(std::uintptr_t handle, std::size_t which, Number* number) {
  const std::vector<int> clocks = numbers_in(gpu_of(handle).uuid + ".clocks");
  if (which >= clocks.size()) return not_supported;
  *number = static_cast<Number>(clocks[which]);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() {
  return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus().size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, std::uintptr_t* handle) {
  *handle = index + 1;
  return 0;
}

int nvmlDeviceGetUUID(std::uintptr_t handle, char* text, unsigned size) {
  std::snprintf(text, size, "%s", gpu_of(handle).uuid.c_str());
  return 0;
}

int nvmlDeviceGetName(std::uintptr_t handle, char* text, unsigned size) {
  std::snprintf(text, size, "%s", gpu_of(handle).name.c_str());
  return 0;
}

int nvmlDeviceGetClockInfo(std::uintptr_t handle, int which, unsigned* mhz) {
  return which == sm_clock ? tell_clocks(handle, 0, mhz) : not_supported;
}

int nvmlDeviceGetMaxClockInfo(std::uintptr_t handle, int which, unsigned* mhz) {
  return which == sm_clock ? tell_clocks(handle, 1, mhz) : not_supported;
}

// The name that drivers before 535 have.
int nvmlDeviceGetCurrentClocksThrottleReasons(std::uintptr_t handle, unsigned long long* reasons) {
  return tell_clocks(handle, 2, reasons);
}

int nvmlDeviceGetComputeRunningProcesses_v2(std::uintptr_t handle, unsigned* count,
                                            ProcessInfo* infos) {
  const std::string uuid = gpu_of(handle).uuid;
  const std::vector<int> offset = numbers_in("id_offset");
  std::vector<int> ids = numbers_in(uuid + ".computing");
  std::error_code ignored;
  for (const auto& context :
       std::filesystem::directory_iterator(file(uuid + ".contexts"), ignored)) {
    const int id = std::stoi(context.path().filename());
    if (kill(id, 0) == 0) ids.push_back(id + (offset.empty() ? 0 : offset[0]));
  }
  return fill(ids, count, infos);
}

int nvmlDeviceGetGraphicsRunningProcesses_v2(std::uintptr_t handle, unsigned* count,
                                             ProcessInfo* infos) {
  return fill(numbers_in(gpu_of(handle).uuid + ".drawing"), count, infos);
}
}
// NOLINTEND(readability-identifier-naming)
