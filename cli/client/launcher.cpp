#include "cli/client/launcher.hpp"

#include <sys/wait.h>

#include "daemon/protocol/message.hpp"
#include "util/error.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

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

}  // namespace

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

}  // namespace kevo::cli
