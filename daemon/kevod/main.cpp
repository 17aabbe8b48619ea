#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <boost/program_options.hpp>
#include <csignal>
#include <iostream>
#include <thread>

#include "daemon/kevod/archive_lock.hpp"
#include "daemon/kevod/daemon.hpp"
#include "daemon/protocol/message.hpp"
#include "daemon/systemd/logging.hpp"
#include "daemon/systemd/service_manager.hpp"
#include "util/printable.hpp"
#include "util/sandbox_support.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

constexpr const char* help = R"(Usage: kevod [OPTIONS]

Searches for faster kernels of every added problem, in the foreground, until `kevo stop` or
SIGTERM. KEVO_HOME names the folder for the archive, the socket and kevo.toml, which SIGHUP reloads.

)";

/// Nothing unsaved is left by now, so a thread that is slow to end is not waited for.
void bound_time_to_exit() {
  std::thread([] {
    std::this_thread::sleep_for(std::chrono::seconds(4));
    _exit(0);
  }).detach();
}

/// Moves standard error from the client that started this kevod to the log.
void leave_launcher(const fs::path& log_path) {
  constexpr std::uintmax_t max_bytes = 4U << 20U;
  std::error_code ignored;
  if (fs::exists(log_path, ignored) && fs::file_size(log_path, ignored) > max_bytes) {
    fs::rename(log_path, log_path.string() + ".1", ignored);
  }
  Descriptor log(open(log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!log) log = Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC));
  std::cerr << control::ready_word << '\n';
  dup2(log.get(), STDERR_FILENO);
}

int serve(Mode mode) {
  const Folders folders = locate_folders();
  Config config = load_config(folders.config_file(), KnownModels(folders.data()));
  const bool has_models = !config.models.empty();

  Descriptor activated = systemd::activated_listener();

  // These end in reverse, so a client that sees its connection close knows the archive is free.
  EventLoop loop;
  ControlServer server(loop);
  const Descriptor lock = mode == Mode::service
                              ? take_over_archive(folders, static_cast<bool>(activated))
                              : folders.try_lock();
  if (!lock) return control::archive_taken_status;
  Daemon daemon(loop, server, {folders.socket(), std::move(activated)}, folders, std::move(config),
                mode);

  if (mode == Mode::on_demand) leave_launcher(folders.log());
  spdlog::info("kevod {} has the archive {}", KEVO_VERSION, folders.archive().string());
  if (mode == Mode::service && !has_models) {
    spdlog::info("{} names no model, so all that the search does is tune knobs",
                 folders.config_file().string());
  }
  if (const std::string gaps = sandbox_gaps(); !gaps.empty()) spdlog::warn("{}", gaps);
  daemon.begin(mark_in_use(lock));
  loop.run();
  mark_stopped(lock);
  bound_time_to_exit();
  return 0;
}

int run(int argc, char** argv) {
  po::options_description options("Options");
  options.add_options()  //
      ("on-demand",
       "as kevo starts it: search only for `kevo run`, and exit with the last client")  //
      ("allow-unconfined", "go on even if this machine lacks part of the sandbox")      //
      ("version", "print the version")                                                  //
      ("help,h", "print this");
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(options).positional({}).run(), given);
  if (given.contains("help")) {
    std::cout << help << options;
    return 0;
  }
  if (given.contains("version")) {
    std::cout << "kevod " KEVO_VERSION "\n";
    return 0;
  }

  if (given.contains("allow-unconfined")) allow_unconfined_in_environment();
  std::signal(SIGPIPE, SIG_IGN);
  const Mode mode = given.contains("on-demand") ? Mode::on_demand : Mode::service;
  if (mode == Mode::on_demand) systemd::disown();
  systemd::open_log();
  return serve(mode);
}

}  // namespace
}  // namespace kevo

int main(int argc, char** argv) {
  try {
    return kevo::run(argc, argv);
  } catch (const boost::program_options::error& error) {
    std::cerr << "kevod: " << error.what() << ". See `kevod --help`\n";
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "kevod: " << kevo::printable(error.what()) << '\n';
    return 1;
  }
}
