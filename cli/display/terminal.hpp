// All of kevo's output goes through here, so that no text of a model can drive the terminal.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "cli/display/style.hpp"
#include "cli/display/table.hpp"

namespace kevo::cli {

/// To standard output. If that is a closed pipe, kevo ends quietly, by SIGPIPE; any other failure
/// is an Error.
void print(std::string_view text);

/// The same, to standard error, whose failures are ignored.
void complain(std::string_view text);

/// One line to standard error: "kevo: warning: ...".
void warn(const std::string& text);

/// Asks on the terminal. False unless there is one and the answer is yes.
bool user_agrees(const std::string& question);

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

struct ScreenSize {
  std::size_t columns = unlimited;
  std::size_t lines = unlimited;
};

/// Of standard output; unlimited unless that is a terminal.
ScreenSize output_size();

/// Whether standard output is a terminal that `redraw` works on.
bool can_redraw_output();

/// Replaces what is on the screen with as much of `text` as fits.
void redraw(std::string_view text);

/// From now on the first SIGINT or SIGTERM only makes `interrupted` true; a second ends kevo.
void catch_interrupt();
bool interrupted();

/// Lines of progress on standard error. On a terminal, one more line is redrawn below them.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  bool live() const { return live_; }
  void log(std::string_view line);
  void set_footer(std::string_view line);

 private:
  void erase_footer() const;

  bool live_;
  std::string footer_;
};

}  // namespace kevo::cli
