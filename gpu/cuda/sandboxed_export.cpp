#include "gpu/cuda/sandboxed_export.hpp"

#include <poll.h>
#include <unistd.h>

#include "gpu/cuda/export_messages.hpp"
#include "gpu/judge/prepared_program.hpp"
#include "gpu/protocol/descriptor_passing.hpp"
#include "gpu/sandbox/confinement.hpp"

namespace kevo::gpu {
namespace {

/// Besides the run itself: for opening the GPU and loading the library.
constexpr double start_seconds = 60;

class ExportHost {
 public:
  ExportHost(Device& device, const Binary& library, const WorkerLimits& limits)
      : device_(device), seconds_(limits.run_seconds + start_seconds) {
    auto [ours, theirs] = socket_pair();
    channel_ = std::move(ours);
    const Descriptor image = memory_file(library.image);
    process_.emplace(SpawnOptions{
        .arguments = {std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                          "kevo-export-host",
                      should_confine(limits.allow_unconfined) ? "confined" : "unconfined"},
        .environment = current_environment(),
        .descriptors = {theirs.get(), STDERR_FILENO, STDERR_FILENO, image.get()}});
  }

  double ask(ExportOrder::Kind kind, std::span<const Call> calls) {
    send_with_descriptors(channel_.get(), bytes_of(ExportOrder{kind, calls.size()}), {});
    for (const Call& call : calls) send(call);
    const ExportAnswer answer = receive();
    if (answer.verdict == Verdict::ok) return answer.value;
    const std::string reason(answer.reason, strnlen(answer.reason, sizeof answer.reason));
    if (answer.verdict == Verdict::evaluator_error) throw Error("kevo-export-host: " + reason);
    throw Fault(answer.verdict == Verdict::timeout ? Verdict::timeout : Verdict::crash, reason);
  }

 private:
  void send(const Call& call) {
    ExportCall message{call.placement, call.cache, call.timed, call.seconds};
    call.args.copy(message.args, sizeof message.args);
    std::vector<Descriptor> files;
    for (const Operand& operand : call.operands) {
      ExportCall::Tensor& tensor = message.tensors[message.tensor_count++];
      const Span& span = operand.span;
      if (span.buffer == nullptr) continue;
      SharedBuffer shared = device_.share(*span.buffer).value();
      tensor = {shared.serial, span.buffer->bytes(), span.offset, span.bytes(), operand.writable};
      files.push_back(std::move(shared.file));
    }
    send_with_descriptors(channel_.get(), bytes_of(message), files);
  }

  ExportAnswer receive() {
    const Deadline deadline = seconds_from_now(seconds_);
    std::string received;
    while (received.size() < sizeof(ExportAnswer)) {
      pollfd waiting{channel_.get(), POLLIN, 0};
      if (poll(&waiting, 1, poll_timeout(deadline)) == 0)
        throw Fault(Verdict::timeout, "its launcher did not return");
      if (!read_some(channel_.get(), received))
        throw Fault(Verdict::crash, "its launcher ended its process");
    }
    return take_message<ExportAnswer>(received);
  }

  Device& device_;
  double seconds_;
  Descriptor channel_;
  std::optional<Process> process_;
};

class ExportEntry : public Program {
 public:
  ExportEntry(std::shared_ptr<ExportHost> host, ExportOrder::Kind kind)
      : host_(std::move(host)), kind_(kind) {}

  double run(const Call& call) override { return run_batch({&call, 1}); }
  double run_batch(std::span<const Call> calls) override { return host_->ask(kind_, calls); }

 private:
  std::shared_ptr<ExportHost> host_;
  ExportOrder::Kind kind_;
};

}  // namespace

std::unique_ptr<Program> start_sandboxed_export(Device& device, const Binary& library,
                                                const WorkerLimits& limits) {
  using enum ExportOrder::Kind;
  const auto host = std::make_shared<ExportHost>(device, library, limits);
  auto entry = std::make_unique<ExportEntry>(host, run);
  if (!library.prepares) return entry;
  const auto bytes = static_cast<std::uint64_t>(host->ask(tell_prepared_bytes, {}));
  return std::make_unique<PreparedProgram>(device, std::make_unique<ExportEntry>(host, prepare),
                                           std::move(entry), bytes);
}

}  // namespace kevo::gpu
