#include "gpu/cuda/cuda_device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "gpu/contract/units.hpp"
#include "gpu/cuda/cuda_program.hpp"
#include "gpu/cuda/description.hpp"
#include "gpu/cuda/export_check.hpp"
#include "gpu/cuda/inspection.hpp"
#include "gpu/cuda/library_program.hpp"
#include "gpu/cuda/sandboxed_export.hpp"
#include "gpu/judge/prepared_program.hpp"
#include "util/cache_path.hpp"

namespace kevo::gpu {
namespace {

Elements open(const Span& span, Access access) {
  return {std::bit_cast<void*>(DeviceBuffer::of(*span.buffer).open(access) + span.offset),
          span.type, span.layout};
}

std::string uuid_of(const Context& context) {
  CUuuid uuid{};
  check(cuDeviceGetUuid(&uuid, context.device()), "identify the GPU");
  std::string name = "GPU";
  for (int i = 0; i < 16; ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) name += '-';
    name += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[i]));
  }
  return name;
}

/// None for a MIG instance, which has no clock of its own.
std::optional<nvml::Card> card_of(const Context& context) {
  for (const nvml::Card& card : nvml::cards()) {
    if (card.uuid == uuid_of(context)) return card;
  }
  return std::nullopt;
}

class CudaDevice : public Device {
 public:
  CudaDevice() { lock = DeviceLock(cache_path("locks/" + uuid_of(gpu_.context()))); }

  Environment describe() override {
    const auto held = lock.for_timing();
    return describe_gpu(gpu_);
  }

  Target target() const override { return Target::cuda; }
  std::int64_t capacity() override { return gpu_.memory().capacity(); }
  std::int64_t peak_bytes() override { return gpu_.memory().note_peak(); }
  bool rehearses() const override { return false; }
  bool repeats_calls() const override { return true; }
  nvml::Clocks clocks() override { return card_ ? nvml::clocks_of(*card_) : nvml::Clocks{}; }
  bool is_usable() override { return !gpu_.context().is_lost(); }

  int batch_size(double bytes, double flops, CacheState cache) const override {
    constexpr double max_bytes = 32U << 20U;  // either takes about 10 microseconds on an H100
    constexpr double max_flops = 5e9;
    constexpr double full_batch = 16;
    if (bytes > max_bytes || flops > max_flops) return 1;
    const double calls_in_cache =
        gpu_.context().attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / (2 * bytes);
    return static_cast<int>(cache == CacheState::warm ? std::clamp(calls_in_cache, 1.0, full_batch)
                                                      : full_batch);
  }

  std::unique_ptr<Buffer> allocate(std::size_t bytes) override {
    return std::make_unique<DeviceBuffer>(gpu_.memory(), bytes);
  }

  void set(Buffer& buffer, std::size_t offset, std::size_t bytes, unsigned char value) override {
    if (bytes == 0) return;
    check(cuMemsetD8Async(DeviceBuffer::of(buffer).open(Access::write) + offset, value, bytes,
                          gpu_.context().stream()),
          "poison GPU memory");
  }

  std::string read(Buffer& buffer, std::size_t offset, std::size_t bytes) override {
    std::string content(bytes, '\0');
    download(content.data(), DeviceBuffer::of(buffer).open(Access::read) + offset, bytes);
    return content;
  }

  void write(Buffer& buffer, std::size_t offset, std::string_view bytes) override {
    check(cuMemcpyHtoD(DeviceBuffer::of(buffer).open(Access::write) + offset, bytes.data(),
                       bytes.size()),
          "write GPU memory");
  }

  std::optional<SharedBuffer> share(Buffer& buffer) override {
    gpu_.context().synchronise();
    return SharedBuffer{DeviceBuffer::of(buffer).share(), DeviceBuffer::of(buffer).serial()};
  }

  std::uint64_t checksum(Buffer& buffer, std::uint64_t key) override {
    std::uint64_t sum = 0;
    const CUdeviceptr total = results(sizeof sum);
    check(cuMemsetD8Async(total, 0, sizeof sum, gpu_.context().stream()), "start a checksum");
    run("kevo_judge_checksum", DeviceBuffer::of(buffer).open(Access::read), buffer.bytes() / 16,
        key, total);
    download(&sum, total, sizeof sum);
    return sum;
  }

  void fill(const Span& span, const Fill& fill) override {
    run("kevo_judge_fill", open(span, Access::write), span.count, fill);
  }

  void convert(const Span& from, const Span& to) override {
    const Elements source = open(from, Access::read);
    const Elements target = open(to, Access::write);
    if (from.type != to.type || !from.layout.is_dense() || !to.layout.is_dense())
      return run("kevo_judge_convert", source, target, from.count);
    check(cuMemcpyDtoDAsync(std::bit_cast<CUdeviceptr>(target.data),
                            std::bit_cast<CUdeviceptr>(source.data), from.bytes(),
                            gpu_.context().stream()),
          "copy on the GPU");
  }

  Elements elements(const Span& span) override { return open(span, Access::read); }

  std::vector<Difference> compare(const Comparison& comparison) override {
    std::vector<Difference> differences(comparison.segments.count());
    const std::size_t bytes = differences.size() * sizeof(Difference);
    const CUdeviceptr address = results(bytes);
    run("kevo_judge_compare", comparison, address);
    download(differences.data(), address, bytes);
    return differences;
  }

  std::unique_ptr<Program> load(const Binary& kernel, const WorkerLimits& /*limits*/) override {
    auto program = std::make_unique<CudaProgram>(*this, gpu_, kernel);
    if (!kernel.prepares) return program;
    return std::make_unique<PreparedProgram>(
        *this, std::make_unique<CudaProgram>(*this, gpu_, kernel, true), std::move(program),
        prepared_bytes(gpu_.context(), kernel));
  }

  std::unique_ptr<Program> load_baseline(const Binary& library) override {
    return std::make_unique<LibraryProgram>(gpu_,
                                            library_symbol(library.image, cuda_baseline_symbol));
  }

  std::unique_ptr<Program> load_export(const Binary& library, const WorkerLimits& limits) override {
    return start_sandboxed_export(*this, library, limits);
  }

  ExportThreads start_export_threads(const Binary& library, const RepeatLimits& /*repeats*/,
                                     const WorkerLimits& limits) override {
    return start_cuda_export_threads(*this, library, limits);
  }

  void check_exported_plan(Program& judged, const Binary& probe,
                           const WorkerLimits& limits) override {
    std::vector<Program*> steps{&judged};
    auto* prepared = dynamic_cast<PreparedProgram*>(&judged);
    if (prepared != nullptr) steps = {&prepared->prepare_step(), &prepared->kernel()};
    for (Program* step : steps) {
      for (const Recording& recording : static_cast<CudaProgram*>(step)->recordings()) {
        check_same_plan(recording, prepared != nullptr ? prepared->bytes() : 0, probe, limits);
      }
    }
  }

  std::vector<std::future<Check>> sanitize(const ToolRun& run, const WorkerLimits& limits,
                                           std::launch policy) override {
    return start_sanitizers(run, limits, policy);
  }

  std::map<std::string, double> profile(const ToolRun& run, const WorkerLimits& limits) override {
    return profile_with_ncu(run, limits);
  }

  ToolOutput profile_in_full(const ToolRun& run, const WorkerLimits& limits) override {
    return report_from_ncu(run, limits);
  }

 private:
  template <class... Arguments>
  void run(const std::string& kernel, Arguments... arguments) {
    launch(gpu_.context(), gpu_.kernel(kernel), gpu_.full_grid(), arguments...);
  }

  void download(void* target, CUdeviceptr source, std::size_t bytes) {
    if (bytes > 0) check(cuMemcpyDtoH(target, source, bytes), "read GPU memory");
  }

  /// Where the judge's kernels leave what the host reads.
  CUdeviceptr results(std::size_t bytes) {
    if (!results_ || results_->bytes() < bytes) results_.emplace(gpu_.memory(), bytes);
    return results_->open(Access::write);
  }

  Gpu gpu_;
  std::optional<nvml::Card> card_ = card_of(gpu_.context());
  std::optional<DeviceBuffer> results_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device() {
  return std::make_unique<CudaDevice>();
}

}  // namespace kevo::gpu
