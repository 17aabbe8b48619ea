#include "cli/display/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "util/error.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

volatile std::sig_atomic_t interrupt_came = 0;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool obeys_escapes(int descriptor) {
  return isatty(descriptor) == 1 && !variable("TERM").empty() && variable("TERM") != "dumb";
}

bool wants_colour(int descriptor) {
  return obeys_escapes(descriptor) && variable("NO_COLOR").empty();
}

ScreenSize size_of(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
  return {.columns = size.ws_col > 0 ? size.ws_col : 80U,
          .lines = size.ws_row > 0 ? size.ws_row : 24U};
}

void write_output(const std::string& bytes) {
  if (std::fputs(bytes.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) {  // only if kevo's parent had SIGPIPE ignored
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  }
  throw Error(fmt::format("cannot write the output: {}", std::strerror(errno)));
}

}  // namespace

void print(std::string_view text) {
  write_output(rendered(text, wants_colour(STDOUT_FILENO)));
}

void complain(std::string_view text) {
  std::fputs(rendered(text, wants_colour(STDERR_FILENO)).c_str(), stderr);
}

bool user_agrees(const std::string& question) {
  if (isatty(STDIN_FILENO) != 1 || isatty(STDERR_FILENO) != 1) return false;
  complain(question + " [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  return trim(answer) == "y" || trim(answer) == "Y" || trim(answer) == "yes";
}

void warn(const std::string& text) {
  complain("kevo: warning: " + text + '\n');
}

ScreenSize output_size() {
  return size_of(STDOUT_FILENO);
}

bool can_redraw_output() {
  return obeys_escapes(STDOUT_FILENO);
}

// It changes no mode of the terminal, so there is nothing to restore however kevo ends.
void redraw(std::string_view text) {
  const ScreenSize size = output_size();
  std::vector<std::string_view> lines =
      split(text.substr(0, text.find_last_not_of('\n') + 1), '\n');
  if (lines.size() >= size.lines) {
    lines.resize(std::max<std::size_t>(size.lines - 1, 1));
    lines.back() = "...";
  }
  std::string frame = "\x1b[H";
  for (const std::string_view line : lines) {
    frame += "\x1b[2K" + rendered(cut(one_line(line), size.columns), wants_colour(STDOUT_FILENO));
    frame += '\n';
  }
  write_output(frame + "\x1b[J");
}

void catch_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupt_came = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool interrupted() {
  return interrupt_came != 0;
}

Progress::Progress() : live_(obeys_escapes(STDERR_FILENO)) {}

Progress::~Progress() {
  erase_footer();
}

void Progress::log(std::string_view line) {
  erase_footer();
  complain(fmt::format("{}\n{}", line, footer_));
}

void Progress::set_footer(std::string_view line) {
  if (!live_) return;
  erase_footer();
  footer_ = cut(one_line(line), size_of(STDERR_FILENO).columns - 1);
  complain(footer_);
}

void Progress::erase_footer() const {
  if (!footer_.empty()) std::fputs("\r\x1b[K", stderr);
}

}  // namespace kevo::cli
