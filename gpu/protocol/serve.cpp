#include "gpu/protocol/serve.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "gpu/protocol/frames.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

int client = -1;

void respond(const Response& response) {
  write_all(client, framed(encode(response)));
}

void end_on_hang_up(const std::filesystem::path& scratch) {
  pollfd input{STDIN_FILENO, POLLRDHUP, 0};
  while (poll(&input, 1, -1) <= 0) {
  }
  std::error_code ignored;
  std::filesystem::remove_all(scratch, ignored);
  if (getpgrp() == getpid()) kill(0, SIGKILL);
  _exit(0);
}

Response answer_or_fail(const std::function<Response(const Request&)>& answer,
                        const std::string& payload) {
  try {
    return answer(decode_request(payload));
  } catch (const std::exception& error) {
    return {.body = Failure{error.what()}, .retiring = true};
  }
}

void answer_until_retired(const std::function<Response(const Request&)>& answer) {
  std::string received;
  while (read_some(STDIN_FILENO, received)) {
    while (const auto payload = take_frame(received)) {
      const Response response = answer_or_fail(answer, *payload);
      respond(response);
      if (response.retiring) return;
    }
  }
}

}  // namespace

int serve(const std::function<Response(const Request&)>& answer) {
  if (isatty(STDIN_FILENO) != 0) {
    std::cerr << "This is one of kevod's workers: kevod starts it.\n";
    return 2;
  }
  // Whatever a library prints must not land among the frames.
  client = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  try {
    const ScratchFolder scratch;
    setenv("TMPDIR", scratch.path().c_str(), 1);
    std::thread(end_on_hang_up, scratch.path()).detach();
    answer_until_retired(answer);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

void send_heartbeat() {
  static Deadline next = Clock::now();
  if (client < 0 || Clock::now() < next) return;
  respond({.body = Heartbeat{}});
  next = seconds_from_now(1);
}

}  // namespace kevo::gpu
