#include "cli/report/html.hpp"

#include "evo/types/problem.hpp"
#include "util/printable.hpp"

namespace kevo {

const Files& report_assets();

namespace page {

Html Html::style_sheet() {
  Html html;
  html.markup_ = "<style>\n" + report_assets().at("report.css") + "</style>";
  return html;
}

std::string Html::safe(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      escaped += fmt::format("&#{};", int{c});
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace page
}  // namespace kevo
