// Each gives any bytes to a parser, and throws if what comes back breaks one of its promises.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kevo::test {

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// Ideas and whole files.
void fuzz_reply(std::string_view input);
/// The parent, then `@@`, then the edits.
void fuzz_edit(std::string_view input);
/// A response's body, as each API's success and as a failure.
void fuzz_stream(std::string_view input);
/// A line from a client.
void fuzz_control(std::string_view input);
/// What passes between kevod and a worker, as a stream of frames and as one message.
void fuzz_worker(std::string_view input);
/// The arguments of a tool call.
void fuzz_arguments(std::string_view input);
/// A reply with tool calls in plain text.
void fuzz_calls(std::string_view input);
/// What a client sends to `kevo mcp`.
void fuzz_mcp(std::string_view input);
/// What a coding agent prints.
void fuzz_transcript(std::string_view input);

/// Sound inputs for `fuzz_worker`.
std::vector<std::string> worker_messages();

}  // namespace kevo::test
