#pragma once

#include <string>

#include "util/descriptor.hpp"

namespace kevo::gpu {

/// The driver writes what kernels print to this process's standard output. While this lasts, that
/// goes to `text`.
class PrintedOutput {
 public:
  explicit PrintedOutput(std::string& text);
  ~PrintedOutput();
  PrintedOutput(const PrintedOutput&) = delete;
  PrintedOutput& operator=(const PrintedOutput&) = delete;

 private:
  std::string& text_;
  Descriptor file_ = memory_file({});
  Descriptor original_;
};

}  // namespace kevo::gpu
