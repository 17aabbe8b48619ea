#include "daemon/agents/text_form.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/models/wire/document.hpp"
#include "evo/replies/edits.hpp"
#include "evo/replies/fences.hpp"
#include "util/json_codec.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::agents {
namespace {

using models::Node;
using replies::Lines;

constexpr std::string_view call_mark = "CALL ";
constexpr std::size_t max_quote_length = 60;

// No line may start with an edit's marker, which tools take for a conflict in this file.
constexpr std::string_view guide_text =
    "# How to call the tools\n\n"
    "Write each call in your reply as a line `CALL tool`, with a line `name: value` for each "
    "argument. A `source` is one fenced block, and `edits` are SEARCH/REPLACE blocks, so nothing "
    "is ever escaped. Then end your reply: the results come in the next message. For example:\n\n"
    "CALL evaluate\n```cpp\nthe whole file\n```\n\n"
    "CALL profile\nkernel: last\n\n"
    "CALL evaluate\nkernel: last\nknobs: {\"TILE\": 128}\n"
    "<<<<<<< SEARCH\nlines that occur once\n=======\ntheir replacement\n>>>>>>> REPLACE\n\n"
    "# The tools\n";

/// Without the Markdown that models put around a word.
std::string_view bare(std::string_view text) {
  constexpr std::string_view marks = " \t#*`";
  text.remove_prefix(std::min(text.find_first_not_of(marks), text.size()));
  return text.substr(0, text.find_last_not_of(marks) + 1);
}

/// Empty unless the line starts a call.
std::string_view tool_called_in(std::string_view line) {
  line = bare(line);
  const std::string_view name =
      line.starts_with(call_mark) ? bare(line.substr(call_mark.size())) : "";
  return is_identifier(name) ? name : "";
}

Json properties_of(const api::ToolInfo& tool) {
  return Json::parse(tool.schema).value("properties", Json::object());
}

/// A value that is not of its argument's type is passed on, and the tool then says what it wants.
Json argument_value(std::string_view text, const Json& property) {
  const Json parsed = Node::parse(text).copy();
  if (property.is_object() && property.value("type", Json()) == "string") {
    return parsed.is_string() ? parsed : Json(text);
  }
  return parsed.is_null() ? Json(text) : parsed;
}

/// An argument's value goes on over the lines that follow it directly.
Json read_named_values(const Lines& lines, const Json& properties, std::string& prose) {
  std::map<std::string, std::string> values;
  std::string* open = nullptr;
  bool follows_call = true;
  for (const std::string_view line : lines) {
    const std::size_t colon = line.find(':');
    const std::string name(colon == std::string_view::npos ? "" : bare(line.substr(0, colon)));
    const bool could_be_name = is_identifier(name) && name == replies::lowercase(name);
    if (could_be_name && (follows_call || properties.contains(name))) {
      if (values.contains(name))
        throw Error(fmt::format("`{}` is given twice.", shortened(name, max_quote_length)));
      open = &(values[name] = line.substr(colon + 1));
    } else if (open != nullptr && !trim(line).empty()) {
      open->append("\n").append(line);
    } else {
      open = nullptr;
      follows_call = false;
      if (!trim(line).empty()) prose.append(line).append("\n");
    }
  }
  Json arguments = Json::object();
  for (const auto& [name, text] : values) {
    std::string_view value = trim(text);
    if (std::ranges::count(value, '`') == 2 && value.starts_with('`') && value.ends_with('`'))
      value = bare(value);
    if (!value.empty()) arguments[name] = argument_value(value, properties.value(name, Json()));
  }
  return arguments;
}

/// Throws Error, worded for the model.
Json read_call_body(const Lines& lines, const Json& properties, std::string& prose) {
  const replies::EditsInText text = replies::read_edits(lines);
  const replies::Markdown parts = replies::split_markdown(text.others);
  Json arguments = read_named_values(parts.prose, properties, prose);
  for (const replies::Edit& edit : text.edits) {
    if (!arguments["edits"].is_array()) arguments["edits"] = Json::array();
    arguments["edits"].push_back(Json{{"search", replies::joined(edit.search)},
                                      {"replace", replies::joined(edit.replacement)}});
  }
  for (const replies::FencedBlock& block : parts.blocks) {
    const std::string source = replies::joined(block.lines);
    if (trim(source).empty()) continue;  // It held edits.
    if (!block.closed) throw Error("Its fenced block is never closed.");
    if (arguments.contains("source")) {
      throw Error("It has two sources. Give one fenced block, with the whole file.");
    }
    arguments["source"] = source;
  }
  return arguments;
}

AgentCall read_call(std::string_view name, const Lines& lines, const ToolList& tools,
                    std::string& prose) {
  AgentCall call{.tool = shortened(name, max_quote_length), .arguments = "{}"};
  try {
    const auto tool = std::ranges::find(tools, call.tool, &api::ToolInfo::name);
    if (tool == tools.end()) {
      std::vector<std::string> names;
      std::ranges::transform(tools, std::back_inserter(names), &api::ToolInfo::name);
      throw Error("There is no such tool; " + name_advice(call.tool, names));
    }
    call.arguments = to_text(read_call_body(lines, properties_of(*tool), prose));
  } catch (const Error& error) {
    call.result = error.what();
    call.is_error = true;
  }
  return call;
}

std::string edits_text(const Node& edits) {
  const auto whole_lines = [](const Node& text) {
    return replies::joined(replies::lines_of(text.text()));
  };
  std::string text;
  for (const Node& edit : edits.items()) {
    text += fmt::format("<<<<<<< SEARCH\n{}=======\n{}>>>>>>> REPLACE\n",
                        whole_lines(edit["search"]), whole_lines(edit["replace"]));
  }
  return text;
}

}  // namespace

std::string text_form_guide(const ToolList& tools) {
  std::string text(guide_text);
  std::map<std::string, Json> explained;
  for (const api::ToolInfo& tool : tools) {
    text += fmt::format("\n## {}\n\n{}\n\n", tool.name, tool.description);
    const Json properties = properties_of(tool);
    for (const auto& [name, property] : properties.items()) {
      const Json kind = property.value("enum", property.value("type", Json("")));
      const bool is_new = std::exchange(explained[name], property) != property;
      text += !is_new ? fmt::format("- {}: as above\n", name)
                      : fmt::format("- {} ({}): {}\n", name,
                                    kind.is_string() ? kind.get<std::string>() : to_text(kind),
                                    property.value("description", ""));
    }
  }
  return text;
}

TextTurn read_calls(std::string_view text, const ToolList& tools) {
  const std::string answer = replies::answer_in(text);
  const Lines lines = replies::lines_of(answer);
  const auto starts_call = [](std::string_view line) { return !tool_called_in(line).empty(); };
  auto start = std::ranges::find_if(lines, starts_call);
  TextTurn turn{.prose = replies::joined(Lines(lines.begin(), start))};
  while (start != lines.end()) {
    const auto end = std::find_if(start + 1, lines.end(), starts_call);
    turn.calls.push_back(
        read_call(tool_called_in(*start), Lines(start + 1, end), tools, turn.prose));
    start = end;
  }
  turn.prose = std::string(trim(turn.prose));
  return turn;
}

std::string call_text(const AgentCall& call, bool with_code) {
  constexpr std::size_t max_value_length = 2000;
  std::string text = fmt::format("{}{}\n", call_mark, shortened(call.tool, max_quote_length));
  const Node arguments = Node::parse(call.arguments);
  if (!arguments.is_object()) return text + shortened(call.arguments, max_value_length) + '\n';
  const Json members = arguments.copy();
  std::string code;
  for (const auto& [name, value] : members.items()) {
    if (name == "source" && value.is_string()) {
      code += fmt::format("```cpp\n{}```\n",
                          replies::joined(replies::lines_of(arguments[name].text())));
    } else if (name == "edits" && value.is_array()) {
      code += edits_text(arguments[name]);
    } else {
      text += fmt::format("{}: {}\n", name,
                          shortened(value.is_string() ? value.get<std::string>() : to_text(value),
                                    max_value_length));
    }
  }
  return text + (with_code || code.empty() ? code : "(its code is left out here)\n");
}

}  // namespace kevo::agents
