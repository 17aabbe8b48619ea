// All of kevo's output goes through here, so that no text of a model can drive the terminal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kevo::cli {

/// To standard output, without escape sequences. Throws Error if it cannot be written.
void print(std::string_view text);

/// The same, to standard error.
void complain(std::string_view text);

/// Rows as aligned columns, each line starting with `indent`.
using Rows = std::vector<std::vector<std::string>>;
std::string table(const Rows& rows, std::string_view indent = "");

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
