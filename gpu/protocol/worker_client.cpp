#include "gpu/protocol/worker_client.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "gpu/protocol/frames.hpp"
#include "util/text.hpp"

namespace kevo::gpu {
namespace {

std::vector<std::string> worker_environment(const std::vector<std::string>& more) {
  constexpr std::array kept{"PATH=",
                            "HOME=",
                            "TMPDIR=",
                            "LD_LIBRARY_PATH=",
                            "CUDA_",
                            "NVIDIA_VIS",
                            "PYTHONPATH=",
                            "PYTHONHOME=",
                            "VIRTUAL_ENV=",
                            "PYENV_",
                            "CONDA_PREFIX=",
                            "OPENBLAS_",
                            "ASAN_",
                            "UBSAN_",
                            "TSAN_",
                            "KEVO_COMPILE_CACHE=",
                            "KEVO_GPU_MEMORY_GIB=",
                            "XDG_CACHE_HOME=",
                            "CACHE_DIRECTORY=",
                            "TORCH",
                            "TRITON_",
                            "FLASHINFER_",
                            "DG_",
                            "FLA_",
                            "CC=",
                            "CXX="};
  std::vector<std::string> entries = current_environment();
  std::erase_if(entries, [&](const std::string& entry) {
    return std::ranges::none_of(kept, [&](const char* start) { return entry.starts_with(start); });
  });
  for (const std::string& added : more) {
    const std::string start = added.substr(0, added.find('=') + 1);
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
    entries.push_back(added);
  }
  return entries;
}

}  // namespace

WorkerClient::WorkerClient(const std::vector<std::string>& command,
                           const std::vector<std::string>& more_environment)
    : WorkerClient(command, more_environment, socket_pair(), socket_pair()) {}

WorkerClient::WorkerClient(const std::vector<std::string>& command,
                           const std::vector<std::string>& more_environment,
                           std::pair<Descriptor, Descriptor> channel,
                           std::pair<Descriptor, Descriptor> log)
    : name_(std::filesystem::path(command.back()).filename()),
      channel_(std::move(channel.first)),
      log_(std::move(log.first)),
      process_({.arguments = command,
                .environment = worker_environment(more_environment),
                .descriptors = {channel.second.get(), channel.second.get(), log.second.get()},
                .own_group = true}) {}

WorkerClient::~WorkerClient() {
  hang_up();
  wait_for_exit(seconds_from_now(1));  // time to remove its scratch folder
}

void WorkerClient::hang_up() {
  shutdown(channel_.get(), SHUT_RDWR);
}

std::optional<int> WorkerClient::wait_for_exit(Deadline deadline) const {
  return process_.wait_until(deadline);
}

Response WorkerClient::call(const Request& request, double timeout_seconds) {
  const std::string frame = framed(encode(request));
  std::string_view unsent = frame;
  Deadline deadline = seconds_from_now(timeout_seconds);
  while (true) {
    while (const auto payload = take_frame(received_)) {
      Response response = decode_response(*payload);
      if (!std::holds_alternative<Heartbeat>(response.body)) return response;
      deadline = seconds_from_now(timeout_seconds);
    }
    if (Clock::now() >= deadline) {
      throw WorkerSilent(fmt::format("{} gave no answer in {:g} s", name_, timeout_seconds));
    }
    exchange(unsent, deadline);
  }
}

void WorkerClient::exchange(std::string_view& unsent, Deadline deadline) {
  const auto events = static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT);
  std::array<pollfd, 2> watched{{{channel_.get(), events, 0}, {log_.get(), POLLIN, 0}}};
  if (poll(watched.data(), watched.size(), poll_timeout(deadline)) <= 0) return;
  if (watched[1].revents != 0) read_log();
  if ((watched[0].revents & POLLOUT) != 0) {
    const ssize_t sent =
        send(channel_.get(), unsent.data(), unsent.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent > 0) unsent.remove_prefix(sent);
  }
  if ((watched[0].revents & ~POLLOUT) != 0 && !read_some(channel_.get(), received_)) throw_death();
}

void WorkerClient::read_log() {
  constexpr std::size_t kept_bytes = 2000;
  if (!read_some(log_.get(), last_words_)) log_ = Descriptor();
  if (last_words_.size() > kept_bytes) last_words_.erase(0, last_words_.size() - kept_bytes);
}

void WorkerClient::throw_death() {
  const std::optional<int> status = wait_for_exit(seconds_from_now(1));
  pollfd log{log_.get(), POLLIN, 0};
  if (poll(&log, 1, 0) > 0) read_log();
  const std::string_view words = trim(last_words_);
  throw Error(fmt::format("{} ended with {}{}{}", name_,
                          status ? describe_status(*status) : "its connection closed",
                          words.empty() ? "" : ": ", words));
}

}  // namespace kevo::gpu
