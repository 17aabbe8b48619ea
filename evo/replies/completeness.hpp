// Cheap signs that a source is not a whole kernel. The compiler and the judge have the last word.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kevo::replies {

/// With a space for each comment and string.
std::string code_of(std::string_view source);

/// Whether `source`, outside its comments, defines a function `name` that takes `Args`.
bool defines_entry(std::string_view source, std::string_view name);

/// Whether it begins as C++ does, not as prose, and closes every brace that it opens.
bool looks_like_source(std::string_view text);

/// The first comment that stands for left-out code, such as `// ... rest unchanged`. One that
/// `parent` has too is an ordinary comment, since the parent did without the code.
std::optional<std::string_view> find_placeholder(std::string_view source, std::string_view parent);

}  // namespace kevo::replies
