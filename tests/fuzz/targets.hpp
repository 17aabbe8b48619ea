// Each gives any bytes to a parser, and throws if what comes back breaks one of its promises.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kevo::test {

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

/// Sound inputs for `fuzz_worker`.
std::vector<std::string> worker_messages();

}  // namespace kevo::test
