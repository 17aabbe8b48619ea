#pragma once

#include <chrono>
#include <memory>

#include "daemon/models/transport/attempt.hpp"
#include "daemon/models/wire/request.hpp"

namespace kevo::models {

struct Fetched {
  int status = 0;    ///< 0 if no answer came.
  std::string body;  ///< Its first few megabytes; or why no answer came.
};

/// A blocking GET, of some seconds at most.
Fetched fetch(const Request& request);

/// Concurrent transfers on libcurl. It must outlive its attempts. Only `wake` is thread-safe.
class Http {
 public:
  Http();
  ~Http();
  Http(const Http&) = delete;
  Http& operator=(const Http&) = delete;

  std::unique_ptr<Attempt> post(Api api, const Request& request);

  /// Waits at most `limit` for traffic or a `wake`, then moves every transfer on.
  void run(std::chrono::milliseconds limit);
  void wake();

 private:
  void* multi_;  ///< CURLM
};

}  // namespace kevo::models
