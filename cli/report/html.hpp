// Markup can only come from a string literal, and whatever is put into one is escaped. So no text
// of a model or a user can become an element, or leave a quoted attribute.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace kevo::page {

class Html {
 public:
  /// A format string that is known at compile time.
  struct Literal {
    consteval Literal(const char* literal) : text(literal) {}
    const char* text;
  };

  Html() = default;

  /// Each `{}` takes a number, some Html, or text.
  template <class... Parts>
  explicit Html(Literal markup, const Parts&... parts)
      : markup_(fmt::format(fmt::runtime(markup.text), safe(parts)...)) {}

  /// The `style` element with kevo's own sheet.
  static Html style_sheet();

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  const std::string& markup() const { return markup_; }
  std::size_t size() const { return markup_.size(); }
  bool empty() const { return markup_.empty(); }

 private:
  static std::string safe(std::string_view text);
  static std::string_view safe(const Html& html) { return html.markup_; }
  template <class Number>
    requires(std::is_arithmetic_v<Number> && sizeof(Number) > 1)
  static Number safe(Number number) {
    return number;
  }

  std::string markup_;
};

}  // namespace kevo::page
