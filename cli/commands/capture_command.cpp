// The command that turns a whole model into problems.
#include "cli/commands/commands.hpp"
#include "cli/importer/importer.hpp"
#include "cli/importer/work_folder.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

std::vector<int> counts_option(const Invocation& invocation, const std::string& option) {
  const std::string text = invocation.text(option).value_or("");
  std::vector<int> counts;
  for (const std::string_view word : split(text, ',')) {
    const int count = parse_number<int>(word).value_or(0);
    if (count < 1) {
      throw UsageError(fmt::format("--{} takes whole numbers from 1 up, not '{}'", option, text));
    }
    counts.push_back(count);
  }
  return counts;
}

std::size_t count_option(const Invocation& invocation, const std::string& option) {
  const std::size_t count = invocation.whole_number(option).value_or(0);
  if (count == 0) throw UsageError(fmt::format("--{} must be at least 1", option));
  return count;
}

Json capture_request(const Invocation& invocation) {
  Json origin{{"model", invocation.words[0]}};
  if (const auto dtype = invocation.text("dtype")) origin["dtype"] = *dtype;
  if (const auto values = invocation.text("set")) origin["settings"] = *values;
  if (const auto target = invocation.choice<Target>("target")) origin["target"] = name_of(*target);
  if (invocation.has("train")) origin["train"] = true;
  if (invocation.has("static-cache")) origin["static_cache"] = true;
  if (invocation.has("tokens")) origin["tokens"] = count_option(invocation, "tokens");
  for (const char* option : {"batch", "length"}) {
    if (invocation.has(option)) origin[option] = counts_option(invocation, option);
  }
  Json settings{{"compile", !invocation.has("no-compile")}, {"data", !invocation.has("no-data")}};
  for (const char* option : {"recompute", "join"}) {
    if (invocation.has(option)) settings[option] = true;
  }
  if (const auto name = invocation.text("name")) settings["name"] = *name;
  if (invocation.has("regions")) settings["regions"] = count_option(invocation, "regions");
  return {{"origin", origin},
          {"folder", invocation.text("output").value_or("work")},
          {"settings", settings}};
}

int capture_model(const Invocation& invocation) {
  const Json request = capture_request(invocation);
  Json captured;
  try {
    captured = run_importer("capturing.command", request);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot capture {}: {}", invocation.words[0], error.what()));
  }
  const std::string folder = captured.at("folder");
  for (const std::string& problem : problem_folders(folder)) {
    parse_problem(read_problem_folder(problem), problem);
  }
  return finish(invocation, captured,
                fmt::format("{}Search with `kevo run {}`\n", capture_text(captured), folder));
}

}  // namespace

std::string capture_text(const Json& captured) {
  const double model_ms = captured.at("model_ms");
  Rows rows{{"PROBLEM", "CALLS", "EAGER", "COMPILED", "FLOOR", "COULD WIN", "FIRST IN"}};
  for (const Json& region : captured.at("regions")) {
    const auto time = [&](const char* key) {
      return region.at(key).is_null() ? std::string("-") : time_text(region.at(key).get<double>());
    };
    const std::string name = region.at("forward").at("problem");
    const auto modules = region.at("modules").get<std::vector<std::string>>();
    rows.push_back({name + (region.at("backward").is_null() ? "" : " and its backward"),
                    std::to_string(region.at("calls").get<std::int64_t>()), time("eager_ms"),
                    time("compiled_ms"), time("floor_ms"), time("gain_ms"),
                    modules.empty() ? "" : one_line(modules.back())});
  }
  std::string text =
      fmt::format("{} is in {}. Its example calls take {} in eager mode.\n{}",
                  captured.at("model").get<std::string>(), captured.at("folder").get<std::string>(),
                  time_text(model_ms), table(rows, "  "));
  const auto add_remarks = [&](const char* key, const char* title) {
    if (!captured.at(key).empty()) text += title;
    for (const Json& remark : captured.at(key)) {
      const auto part = [&](const char* name) {
        return one_line(remark.at(name).get<std::string>());
      };
      const std::string module = part("module").empty() ? "the model" : part("module");
      text += fmt::format("  {}: `{}`: {}\n", module, part("operation"), part("reason"));
    }
  };
  add_remarks("untraced", "Not traced:\n");
  add_remarks("left_out", "Left to PyTorch:\n");
  return text;
}

Commands capture_commands() {
  return {
      {.usage = "capture MODEL",
       .summary = "Find where a PyTorch model could be faster, and write those parts as problems",
       .details = "MODEL is a name on Hugging Face, a folder of such a model, or a Python file "
                  "with Model, get_init_inputs and get_inputs. Other commands take the work folder "
                  "in place of its problems.",
       .example = "kevo capture HuggingFaceTB/SmolLM2-135M-Instruct -o work",
       .options = {{"output,o", "DIR", "the work folder, in place of ./work"},
                   {"train", "", "capture training, with the backward passes"},
                   {"recompute", "",
                    "with --train, also try backward passes for which nothing is saved"},
                   {"join", "", "make one problem of each repeated layer, as suits decoding"},
                   {"dtype", "TYPE", "convert the model and its inputs, such as to bfloat16"},
                   {"target", "cuda|cpu", "what to search for; by default cuda if there is a GPU"},
                   {"no-compile", "", "compare with eager PyTorch alone, which is much quicker"},
                   {"no-data", "", "leave the weights and activations out of the work folder"},
                   {"regions", "N", "keep at most this many regions; 12 by default"},
                   {"name", "NAME", "the start of the problems' names"},
                   {"batch", "N", "a batch size of the example calls", true},
                   {"length", "N", "a number of input tokens of the example calls", true},
                   {"tokens", "N", "how many tokens each call generates; 16 by default"},
                   {"static-cache", "", "generate with a cache of fixed size"},
                   {"set", "NAME=VALUE", "override a value at a Python file's top level", true}},
       .run = capture_model},
  };
}

}  // namespace kevo::cli
