#include "cli/client/client.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <iostream>
#include <thread>

#include "cli/importer/importer.hpp"
#include "cli/importer/work_folder.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/protocol/socket.hpp"
#include "evo/problem/problem_files.hpp"
#include "evo/problem/problem_folder.hpp"
#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr auto timeout = 30s;

pid_t spawn_daemon(const Folders& folders, const Descriptor& errors) {
  const Descriptor nothing = dev_null();
  try {
    return spawn({.arguments = {folders.programs / "kevod", "--on-demand"},
                  .environment = current_environment(),
                  .descriptors = {nothing.get(), nothing.get(), errors.get()},
                  .own_session = true});
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + ". It belongs in the same folder as kevo");
  }
}

/// Returns once kevod listens or has found the archive taken. Throws Error with kevod's own
/// message.
void launch_daemon(const Folders& folders) {
  Pipe errors = make_pipe();
  const pid_t child = spawn_daemon(folders, errors.writing);
  errors.writing = Descriptor();

  std::string received;
  while (read_some(errors.reading.get(), received)) continue;
  const std::string said(trim(received));
  if (said.ends_with(control::ready_word)) return;
  const int status = reap(child);
  if (WIFEXITED(status) && WEXITSTATUS(status) == control::archive_taken_status) return;

  constexpr std::string_view signature = "kevod: ";
  const std::size_t at = said.find(signature);
  throw Error(at != std::string::npos ? said.substr(at + signature.size())
                                      : "kevod ended as it started. " + said);
}

}  // namespace

Client::~Client() {
  try {
    Json result;
    if (!channel_) return;
    if (exchange(api::leave.command, {}, {}, result) == Outcome::answered &&
        !result.get<api::DaemonState>().stopping) {
      return;
    }
    const auto deadline = Clock::now() + timeout;
    while (!channel_->closed() && Clock::now() < deadline) channel_->receive(1s);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the command's work is done
  }
}

bool Client::connect_if_running() {
  Descriptor socket = control::connect_to(folders_.socket());
  if (!socket) return false;
  channel_.emplace(std::move(socket));

  // Once it has answered, even an on-demand kevod stays for us.
  const auto deadline = Clock::now() + timeout;
  const auto mind_time = [&](const Json& /*event*/) {
    if (Clock::now() < deadline) return;
    channel_.reset();
    throw Error(fmt::format("the kevod at {} does not answer. End that process",
                            folders_.socket().string()));
  };
  Json ignored;
  if (exchange(api::ping.command, {}, mind_time, ignored) != Outcome::answered) channel_.reset();
  return channel_.has_value();
}

void Client::connect() {
  const auto deadline = Clock::now() + timeout;
  for (auto pause = 0ms; !connect_if_running(); pause = std::min(pause + 20ms, 500ms)) {
    if (Clock::now() > deadline) {
      throw Error(
          fmt::format("another process holds {} and does not answer. End it, or set KEVO_HOME to "
                      "another folder",
                      folders_.lock().string()));
    }
    std::this_thread::sleep_for(pause);
    launch_daemon(folders_);
  }
}

bool Client::try_call(const std::string& command, const Json& request, const Listener& listener,
                      Json& result) {
  if (!channel_) connect();
  const Outcome outcome = exchange(command, request, listener, result);
  if (outcome == Outcome::answered) return true;
  if (outcome == Outcome::lost) {
    throw Error(
        fmt::format("kevod ended before it answered. Its log (on demand: {}) says why; "
                    "the next command carries on from the archive",
                    folders_.log().string()));
  }
  channel_.reset();
  std::this_thread::sleep_for(500ms);  // lets the service have the lock first
  return false;
}

void Client::signal(const std::string& command) {
  channel_->send(control::encode({{"command", command}}));
}

Client::Outcome Client::exchange(const std::string& command, Json request, const Listener& listener,
                                 Json& result) {
  const int tag = ++last_tag_;
  request["command"] = command;
  request["tag"] = tag;
  const std::string line = control::encode(std::move(request));
  if (line.size() > control::max_request_bytes) {
    throw Error(fmt::format("that is more than the {} MB that kevod takes in one request",
                            control::max_request_bytes >> 20U));
  }
  channel_->send(line);

  bool handed_over = false;
  while (!channel_->closed()) {
    const auto received = channel_->receive(200ms);
    Json message = received ? control::decode(*received) : Json::object();
    if (message["tag"] == tag || (message["tag"].is_null() && message.contains("error"))) {
      if (message.contains("error")) throw Error(message["error"].get<std::string>());
      result = std::move(message["result"]);
      return Outcome::answered;
    }
    const Json& event = message["event"];
    if (event.is_object() && event.value("kind", "") == "hand_over") {
      handed_over = true;
    } else if (listener) {
      listener(event);
    }
  }
  return handed_over ? Outcome::handed_over : Outcome::lost;
}

api::ProblemRef problem_ref(const std::string& word) {
  fs::path folder = is_importable(word) ? folder_of_module(word) : word;
  if (folder.filename() == "problem.toml") folder = fs::absolute(folder).parent_path();
  std::error_code ignored;
  if (!word.empty() && fs::exists(folder / "problem.toml", ignored)) {
    return {folder, read_problem_folder(folder)};
  }
  if (is_work_folder(folder)) {
    throw Error(fmt::format("{} holds a model's problems; name one, such as {}", folder.string(),
                            problem_folders(folder).front()));
  }
  if (word.find('/') != std::string::npos || word.starts_with('.')) {
    throw Error(fmt::format("there is no {}. A problem is a folder with that file and a reference",
                            (folder / "problem.toml").string()));
  }
  return {word};
}

api::ProblemRefs problem_refs(const std::vector<std::string>& words) {
  api::ProblemRefs named;
  named.reserve(words.size());
  for (const std::string& word : words) {
    const std::string folder = is_module_file(word) ? folder_of_module(word) : word;
    for (const std::string& one :
         is_work_folder(folder) ? problem_folders(folder) : std::vector{folder}) {
      named.push_back(problem_ref(one));
    }
  }
  return named;
}

std::string file_argument(const std::string& word) {
  constexpr std::size_t max_bytes = 8U << 20U;
  const std::string text =
      word == "-" ? read_stream(std::cin, "standard input", max_bytes) : read_file(word, max_bytes);
  if (text.find('\0') != std::string::npos) {
    throw Error((word == "-" ? "standard input" : word) + " is not UTF-8 text; save it as UTF-8");
  }
  return plain_text(text);
}

}  // namespace kevo::cli
