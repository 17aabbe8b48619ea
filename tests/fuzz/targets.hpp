// Each gives any bytes to a parser, and throws if what comes back breaks one of its promises.
#pragma once

#include <string_view>

namespace kevo::test {

/// Ideas and whole files.
void fuzz_reply(std::string_view input);
/// The parent, then `@@`, then the edits.
void fuzz_edit(std::string_view input);
/// A response's body, as each API's success and as a failure.
void fuzz_stream(std::string_view input);

}  // namespace kevo::test
