#include "tests/benchmarks/soak/gauges.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "daemon/judging/devices/process_tree.hpp"
#include "util/error.hpp"
#include "util/nvml.hpp"
#include "util/text.hpp"

namespace kevo::bench {
namespace {

/// Empty if the process has gone.
std::string status_field(pid_t process, const std::string& name) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name + ':')) return std::string(trim(line.substr(name.size() + 1)));
  }
  return "";
}

double resident_mb(pid_t process) {
  return std::strtod(status_field(process, "VmRSS").c_str(), nullptr) / 1024;
}

double descriptors(pid_t process) {
  std::error_code error;
  double count = 0;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/fd", process), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) ++count;
  return count;
}

/// A live kevod has memory and descriptors. A failed reading, taken for zero, would hide a leak.
double of_kevod(pid_t kevod, double (*measure)(pid_t)) {
  const double reading = measure(kevod);
  if (reading == 0) throw Error(fmt::format("cannot read /proc/{}, which is kevod's", kevod));
  return reading;
}

double max_per_worker(pid_t kevod, double (*measure)(pid_t)) {
  double most = 0;
  for (const pid_t worker : workers_of(kevod, "kevo-")) most = std::max(most, measure(worker));
  return most;
}

Gauge gpu_memory() {
  const std::vector<nvml::Card> cards = nvml::cards();
  if (cards.empty())
    throw Error("the GPU's memory cannot be read: NVIDIA's driver is not installed");
  struct Bytes {
    std::uint64_t total, free, used;
  };
  const auto read = reinterpret_cast<int (*)(void*, Bytes*)>(
      dlsym(dlopen("libnvidia-ml.so.1", RTLD_NOW), "nvmlDeviceGetMemoryInfo"));
  return {"gpu_mb", Level::median, 64, [cards, read] {
            double used = 0;
            for (const nvml::Card& card : cards) {
              Bytes bytes{};
              if (read(card.handle, &bytes) != 0)
                throw Error("cannot read the memory of " + card.name);
              used += static_cast<double>(bytes.used);
            }
            return used / (1U << 20U);
          }};
}

}  // namespace

std::vector<pid_t> workers_of(pid_t kevod, const std::string& name) {
  std::vector<pid_t> workers = process_tree(kevod);
  std::erase_if(workers, [&](pid_t process) {
    return status_field(process, "PPid") != std::to_string(kevod) ||
           !status_field(process, "Name").starts_with(name);
  });
  return workers;
}

std::vector<Gauge> gauges_for(pid_t kevod, Target target, int seats) {
  std::vector<Gauge> gauges{
      {"kevod_mb", Level::peak, 32, [=] { return of_kevod(kevod, resident_mb); }},
      {"kevod_descriptors", Level::floor, 16, [=] { return of_kevod(kevod, descriptors); }},
      {"largest_worker_mb", Level::median, 32, [=] { return max_per_worker(kevod, resident_mb); }},
      {"largest_worker_descriptors", Level::median, 16,
       [=] { return max_per_worker(kevod, descriptors); }},
      {"processes", Level::floor, 2.0 * seats,
       [] { return static_cast<double>(process_tree(getpid()).size() - 1); }}};
  if (target == Target::cuda) gauges.push_back(gpu_memory());
  return gauges;
}

}  // namespace kevo::bench
