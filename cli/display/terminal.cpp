#include "cli/display/terminal.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "daemon/protocol/wording.hpp"
#include "evo/vocabulary/error.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo::cli {
namespace {

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && terminal != nullptr && std::strcmp(terminal, "dumb") != 0;
}

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print(std::string_view text) {
  if (std::fputs(printable(text).c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw Error(fmt::format("cannot write the output: {}", std::strerror(errno)));
  }
}

void complain(std::string_view text) {
  std::fputs(printable(text).c_str(), stderr);
}

std::string table(const Rows& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      line += fmt::format("{:<{}}  ", row[i], widths[i]);
    // Further lines of the last cell stay in its column.
    if (!row.empty()) line += replace_all(row.back(), "\n", '\n' + std::string(line.size(), ' '));
    text += line.substr(0, line.find_last_not_of(" \n") + 1) + '\n';
  }
  return text;
}

Progress::Progress() : live_(can_redraw()) {}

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
  footer_ = line.substr(0, terminal_width() - 1);
  complain(footer_);
}

void Progress::erase_footer() const {
  if (!footer_.empty()) std::fputs("\r\x1b[K", stderr);
}

}  // namespace kevo::cli
