#pragma once

#include <stdexcept>
#include <string>

#include "evo/types/judgement.hpp"

namespace kevo::gpu {

/// Something that the kernel being run did wrong. The judge turns it into a verdict.
class Fault : public std::runtime_error {
 public:
  Fault(Verdict verdict, const std::string& reason) : runtime_error(reason), verdict_(verdict) {}

  Verdict verdict() const { return verdict_; }

 private:
  Verdict verdict_;
};

}  // namespace kevo::gpu
