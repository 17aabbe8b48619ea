#include "gpu/cpu/cpu_device.hpp"

#include <unistd.h>

#include <algorithm>

#include "gpu/cpu/cpu_program.hpp"
#include "gpu/cpu/export_threads.hpp"
#include "gpu/cpu/host_buffer.hpp"
#include "gpu/cpu/processor.hpp"
#include "gpu/judge/prepared_program.hpp"

namespace kevo::gpu {
namespace {

class CpuDevice : public Device {
 public:
  Environment describe() override { return describe_processor(); }
  Target target() const override { return Target::cpu; }
  /// A run needs as much again for its copies, and the machine has other uses.
  std::int64_t capacity() override { return memory_bytes() / 4; }
  std::int64_t peak_bytes() override { return peak_; }
  bool rehearses() const override { return true; }
  int batch_size(double, double, CacheState) const override { return 1; }
  bool is_usable() override { return true; }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    const std::size_t page = sysconf(_SC_PAGESIZE);
    auto buffer = std::make_unique<HostBuffer>((bytes + page - 1) / page * page, held_);
    peak_ = std::max(peak_, held_);
    return buffer;
  }

  void set(Buffer& buffer, std::size_t offset, std::size_t bytes, unsigned char value) override {
    std::fill_n(HostBuffer::data_of(buffer) + offset, bytes, value);
  }

  std::string read(Buffer& buffer, std::size_t offset, std::size_t bytes) override {
    return {reinterpret_cast<const char*>(HostBuffer::data_of(buffer)) + offset, bytes};
  }

  void write(Buffer& buffer, std::size_t offset, std::string_view bytes) override {
    std::ranges::copy(bytes, HostBuffer::data_of(buffer) + offset);
  }

  std::optional<SharedBuffer> share(Buffer&) override { return std::nullopt; }

  std::uint64_t checksum(Buffer& buffer, std::uint64_t key) override {
    const unsigned char* data = HostBuffer::data_of(buffer);
    const std::size_t words = buffer.bytes() / sizeof(std::uint64_t);
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < words; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, data + i * sizeof word, sizeof word);
      sum += checksum_term(word, i, key);
    }
    return sum;
  }

  void fill(const Span& span, const Fill& fill) override {
    const Elements target = elements(span);
    for (std::int64_t i = 0; i < span.count; ++i) target.store(i, fill_value(fill, i));
  }

  void convert(const Span& from, const Span& to) override {
    const Elements source = elements(from);
    const Elements target = elements(to);
    if (from.type == to.type && from.layout.is_dense() && to.layout.is_dense()) {
      std::memcpy(target.data, source.data, from.bytes());
      return;
    }
    for (std::int64_t i = 0; i < from.count; ++i) target.copy(i, source);
  }

  Elements elements(const Span& span) override {
    return {HostBuffer::data_of(*span.buffer) + span.offset, span.type, span.layout};
  }

  std::vector<Difference> compare(const Comparison& comparison) override {
    const Segments& segments = comparison.segments;
    std::vector<Difference> differences(segments.count());
    for (std::int64_t s = 0; s < segments.count(); ++s) {
      const std::int64_t end = segments.start(s) + segments.length(s);
      for (std::int64_t i = segments.start(s); i < end; ++i) differences[s].merge(comparison.at(i));
    }
    return differences;
  }

  std::unique_ptr<Program> load(const Binary& kernel, const WorkerLimits& limits) override {
    const auto program = [&](const char* entry) {
      return std::make_unique<CpuProgram>(
          staging_, kernel, RunnerJob{.entry = entry, .allow_unconfined = limits.allow_unconfined});
    };
    if (!kernel.prepares) return program(entry_symbol);
    return std::make_unique<PreparedProgram>(*this, program(prepare_symbol), program(entry_symbol),
                                             prepared_bytes(kernel, limits));
  }

  std::unique_ptr<Program> load_baseline(const Binary& library) override {
    return std::make_unique<CpuProgram>(staging_, library, RunnerJob{.trusted = true});
  }

  std::unique_ptr<Program> load_export(const Binary& library, const WorkerLimits& limits) override {
    return load(library, limits);
  }

  ExportThreads start_export_threads(const Binary& library, const RepeatLimits& repeats,
                                     const WorkerLimits& limits) override {
    return start_cpu_export_threads(*this, library, repeats, limits);
  }

  void check_exported_plan(Program&, const Binary&, const WorkerLimits&) override {}  // has no plan

 private:
  std::int64_t held_ = 0;
  std::int64_t peak_ = 0;
  Staging staging_;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() {
  return std::make_unique<CpuDevice>();
}

}  // namespace kevo::gpu
