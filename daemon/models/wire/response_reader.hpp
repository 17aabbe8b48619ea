#pragma once

#include <string>
#include <string_view>

#include "daemon/models/model_settings.hpp"
#include "daemon/models/wire/draft.hpp"
#include "daemon/models/wire/event_stream.hpp"

namespace kevo::models {

/// Reads the body of a response, streamed or plain. Any bytes are acceptable input.
class ResponseReader {
 public:
  static constexpr std::size_t max_body_bytes = std::size_t{128} << 20U;

  ResponseReader(Api api, int status);

  void feed(std::string_view bytes);
  /// Whether the rest of the body, if there is any, can change nothing.
  bool has_enough() const { return draft_.over; }
  /// `interruption` says why the transfer broke off, if it did.
  Outcome finish(std::string_view interruption = {});

 private:
  enum class Form { unknown, stream, plain };

  void read_event(std::string_view data);
  void give_up(std::string why);

  Api api_;
  int status_;
  Form form_;
  std::size_t size_ = 0;
  std::string body_;  ///< Unless it is a stream.
  EventStream events_;
  Draft draft_;
};

}  // namespace kevo::models
