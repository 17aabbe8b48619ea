#include "gpu/torch/torch_baseline.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "evo/vocabulary/files.hpp"
#include "evo/vocabulary/json_codec.hpp"
#include "gpu/cuda/memory.hpp"

namespace kevo {
/// bridge.py
const Files& torch_bridge_files();
}  // namespace kevo

namespace kevo::gpu {

namespace {

/// For starting PyTorch, and for a first call that compiles or tunes.
constexpr double patience_seconds = 110;

void send_with_descriptors(int socket, std::string text, const std::vector<Descriptor>& files) {
  std::vector<int> numbers(files.size());
  std::ranges::transform(files, numbers.begin(), &Descriptor::get);
  const std::size_t bytes = numbers.size() * sizeof(int);
  std::vector<char> control(CMSG_SPACE(bytes));
  iovec content{text.data(), text.size()};
  msghdr message{.msg_iov = &content,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const cmsghdr header{CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(control.data(), &header, sizeof header);
  std::memcpy(control.data() + CMSG_LEN(0), numbers.data(), bytes);
  if (sendmsg(socket, &message, MSG_NOSIGNAL) != std::ssize(text)) {
    throw_system_error("cannot reach PyTorch");
  }
}

class TorchBaseline : public Program {
 public:
  TorchBaseline(const Context& context, const Problem& problem, const std::string& python)
      : context_(context), scalars_(problem.scalars) {
    write_files(folder_.path() / "problem", problem.files);
    write_files(folder_.path(), torch_bridge_files());
    auto [ours, theirs] = socket_pair();
    channel_ = std::move(ours);
    bridge_.emplace(
        Command{.arguments = {python, folder_.path() / "bridge.py", folder_.path() / "problem"},
                .environment = current_environment(),
                .descriptors = {theirs.get(), STDERR_FILENO, STDERR_FILENO}});
  }

  /// Throws Error with the bridge's own.
  Json receive() {
    const Deadline deadline = seconds_from_now(patience_seconds);
    std::string line;
    while (!line.ends_with('\n')) {
      pollfd waiting{channel_.get(), POLLIN, 0};
      if (poll(&waiting, 1, poll_timeout(deadline)) == 0) throw Error("baseline.py gave no answer");
      if (!read_some(channel_.get(), line)) throw Error("the process of baseline.py died");
    }
    Json answer = Json::parse(line);
    if (answer.contains("error")) {
      throw Error("baseline.py failed: " + answer["error"].get<std::string>());
    }
    return answer;
  }

  double run(const Call& call) override {
    Json request{{"cold", call.cache == CacheState::cold}, {"scalars", Json::object()}};
    for (const Scalar& scalar : scalars_) {
      const double value = call.scalars.at(scalar.name);
      request["scalars"][scalar.name] =
          is_floating(scalar.type) ? Json(value) : Json(static_cast<std::int64_t>(value));
    }
    std::vector<Descriptor> files;
    for (const Operand& operand : call.operands) {
      const DeviceBuffer& buffer = DeviceBuffer::of(*operand.span.buffer);
      files.push_back(buffer.share());
      request["tensors"].push_back({{"name", operand.name},
                                    {"type", operand.span.type},
                                    {"shape", operand.extents},
                                    {"output", operand.output},
                                    {"buffer", buffer.serial()},
                                    {"buffer_bytes", buffer.bytes()},
                                    {"offset", operand.span.offset}});
    }
    context_.synchronise();
    send_with_descriptors(channel_.get(), to_text(request) + '\n', files);
    return receive().at("ms");
  }

 private:
  const Context& context_;
  std::vector<Scalar> scalars_;
  ScratchFolder folder_;
  Descriptor channel_;
  std::optional<Process> bridge_;
};

}  // namespace

std::optional<Baseline> start_torch_baseline(const Context& context, const Problem& problem,
                                             const WorkerLimits& limits) {
  if (!problem.files.contains("baseline.py") || !find_program(limits.python)) return std::nullopt;
  auto program = std::make_unique<TorchBaseline>(context, problem, limits.python);
  const Json greeting = program->receive();
  if (!greeting.contains("name")) return std::nullopt;
  return Baseline{greeting["name"], std::move(program)};
}

}  // namespace kevo::gpu
