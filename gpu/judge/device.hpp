// All that the judge needs of a target. A kernel's misdeeds throw Fault; other failures throw
// Error. One thread uses a device, and it outlives its buffers and programs.
#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpu/judge/device_lock.hpp"
#include "gpu/judge/portable/difference.hpp"
#include "gpu/judge/portable/patterns.hpp"
#include "gpu/protocol/messages.hpp"
#include "gpu/sandbox/fault.hpp"
#include "util/error.hpp"
#include "util/nvml.hpp"
#include "util/process.hpp"

namespace kevo::gpu {

/// A whole number of the device's pages. A running kernel finds unmapped memory on either side
/// of the buffers that it is given, and cannot reach any other.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual std::size_t bytes() const = 0;
};

/// A tensor inside a buffer.
struct Span {
  Buffer* buffer = nullptr;
  std::size_t offset = 0;
  ElementType type = ElementType::f32;
  std::int64_t count = 0;
  Layout layout;

  /// From its first element to its last, with any gaps.
  std::size_t bytes() const {
    return static_cast<std::size_t>(layout.place(count - 1) + 1) * size_of(type);
  }
};

/// Where data lies in its buffer: against the unmapped memory at one end, or no better aligned than
/// the contract promises.
enum class Placement { start, end, barely_aligned };

/// What fills memory that a kernel must not rely on. All ones is NaN, which max and min ignore, so
/// the other is a huge number.
constexpr unsigned char poison_for(Placement placement) {
  return placement == Placement::end ? 0x7F : 0xFF;
}

struct Operand {
  std::string name;
  std::vector<std::int64_t> extents;
  std::vector<std::int64_t> strides;  ///< In elements.
  Span span;                          ///< With no buffer, the program gets a null pointer.
  bool constant = false;
  bool writable = false;
  bool output = false;
  std::optional<Span> rehearsal;  ///< Other values for an input, for devices that rehearse.
};

struct Call {
  std::vector<Operand> operands;  ///< In the order of Args.
  std::string args;               ///< The bytes of Args, with its pointers still null.
  std::map<std::string, double> scalars;
  Placement placement = Placement::start;
  CacheState cache = CacheState::cold;
  bool timed = false;
  double seconds = 0;              ///< The limit.
  std::string* printed = nullptr;  ///< If it is set, gets what the kernel prints, even if it fails.
  int repeats = 1;                 ///< Runs with nothing between them, whose mean is the time.
  std::uint64_t staging = 0;       ///< The same for calls on the same tensors with the same inputs.
};

/// The problem's Python or its inputs.cpp failed on one call, and can be called again.
struct ProblemCodeFailed : Error {
  using Error::Error;
};

class Program {
 public:
  virtual ~Program() = default;

  /// One run, from a state that owes nothing to earlier runs. Returns its milliseconds.
  virtual double run(const Call& call) = 0;

  /// Times the calls back to back, and returns the milliseconds for each. They share no tensor. For
  /// devices that batch.
  virtual double run_batch(std::span<const Call> /*calls*/) {
    throw Error("this program cannot be timed in batches");
  }

  /// As of the last run.
  virtual Resources resources() const { return {}; }

  /// The same text for two values of Args, whose pointers are null, if both launch the same kernels
  /// in the same way. Throws Fault.
  virtual std::string plan_outline(const std::string& /*args*/) { return {}; }

  /// Of the installed Python code that it runs, if it runs any.
  virtual std::string version() { return {}; }
};

struct Baseline {
  BaselineTime label;  ///< Its name, version and cases.
  std::unique_ptr<Program> program;
  /// It runs only at the problem's cases, and has no part in any verdict.
  bool only_raced = false;
};

/// A buffer as another process can map it.
struct SharedBuffer {
  Descriptor file;
  std::uint64_t serial = 0;  ///< Never that of another buffer.
};

/// How long an export's threads may go on repeating a call whose results do not change.
struct RepeatLimits {
  int calls = 0;
  double seconds = 0;
  std::int64_t tensor_bytes = 0;  ///< Of the largest call.
};

struct ExportUsage {
  std::int64_t calls = 0;
  std::int64_t heap_bytes = 0;     ///< Shows what is allocated and never touched.
  std::int64_t touched_bytes = 0;  ///< Shows what malloc did not give. Measured on a CPU only.
};

/// An export in a process that lasts for all its calls.
struct ExportThreads {
  /// A batch is two calls, made at once from two threads, on a GPU to two streams. It is not timed.
  std::unique_ptr<Program> program;
  std::function<ExportUsage()> usage;
};

/// No second process can use the device, as in a GPU's exclusive mode.
struct DeviceNotShared : Error {
  using Error::Error;
};

class Device {
 public:
  virtual ~Device() = default;

  /// Everything but the toolchain's part. Takes some tens of milliseconds, to measure the ceilings.
  virtual Environment describe() = 0;
  virtual Target target() const = 0;
  /// What the judge's buffers may take in all.
  virtual std::int64_t capacity() = 0;
  /// The most that this process has held on the device.
  virtual std::int64_t peak_bytes() = 0;
  /// Whether a timed run first calls the kernel on other inputs, to take page faults off the clock.
  virtual bool rehearses() const = 0;
  /// How many calls of this size are timed together, so that the timer's overhead stays small.
  virtual int batch_size(double bytes, double flops, CacheState cache) const = 0;
  /// Whether its programs obey `Call::repeats`.
  virtual bool repeats_calls() const { return false; }
  /// Empty for a device that cannot tell.
  virtual nvml::Clocks clocks() { return {}; }
  /// False once a kernel has broken or hung the device for this process.
  virtual bool is_usable() = 0;

  virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;
  virtual void set(Buffer& buffer, std::size_t offset, std::size_t bytes, unsigned char value) = 0;
  virtual std::string read(Buffer& buffer, std::size_t offset, std::size_t bytes) = 0;
  virtual void write(Buffer& buffer, std::size_t offset, std::string_view bytes) = 0;
  /// Waits for the device's work first. Nothing on the CPU, whose buffers have to be copied.
  virtual std::optional<SharedBuffer> share(Buffer& buffer) = 0;
  virtual std::uint64_t checksum(Buffer& buffer, std::uint64_t key) = 0;
  virtual void fill(const Span& span, const Fill& fill) = 0;
  virtual void convert(const Span& from, const Span& to) = 0;
  /// The span as the device's own code sees it, for a Comparison.
  virtual Elements elements(const Span& span) = 0;
  /// One for each segment.
  virtual std::vector<Difference> compare(const Comparison& comparison) = 0;

  virtual std::unique_ptr<Program> load(const Binary& kernel, const WorkerLimits& limits) = 0;

  /// The problem's `baseline.cu` or `baseline.cpp`, which is trusted.
  virtual std::unique_ptr<Program> load_baseline(const Binary& library) = 0;

  /// An exported folder built as a library, whose host code runs in a sandbox.
  virtual std::unique_ptr<Program> load_export(const Binary& library,
                                               const WorkerLimits& limits) = 0;

  /// The same, for repeated calls. Throws DeviceNotShared.
  virtual ExportThreads start_export_threads(const Binary& library, const RepeatLimits& repeats,
                                             const WorkerLimits& limits) = 0;

  /// Throws Fault if an export's host code would make other launches than `judged`, which this
  /// device loaded, has made in its runs so far.
  virtual void check_exported_plan(Program& judged, const Binary& probe,
                                   const WorkerLimits& limits) = 0;

  /// Runs the kernel under each sanitizer, in processes of their own. With `std::launch::async`
  /// they start at once, and this device stays usable meanwhile. Throws Fault.
  virtual std::vector<std::future<Check>> sanitize(const ToolRun& /*run*/,
                                                   const WorkerLimits& /*limits*/,
                                                   std::launch /*policy*/) {
    return {};
  }

  /// A profiler's counters, if one is installed and may read them.
  virtual std::map<std::string, double> profile(const ToolRun& /*run*/,
                                                const WorkerLimits& /*limits*/) {
    return {};
  }

  /// All the profiler's sections, and its samples of each instruction.
  virtual ToolOutput profile_in_full(const ToolRun& /*run*/, const WorkerLimits& /*limits*/) {
    return {.trouble = "this device has no profiler"};
  }

  DeviceLock lock;
};

}  // namespace kevo::gpu
