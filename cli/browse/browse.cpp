#include "cli/browse/browse.hpp"

namespace kevo::cli {
namespace {

constexpr const char* about_ids =
    "The first four or more digits of an id will do, and a problem stands for its champion.";

Option limit() {
  return {"limit", "N", "at most N rows (50 unless given); 0 for all"};
}

std::vector<Option> list_options() {
  return {{"sort", "ORDER", "newest, or fastest: only distinct, right kernels"},
          {"fastest", "", "the same as --sort fastest"},
          {"verdict", "VERDICT", "only ok, wrong, compile_error, crash and so on"},
          {"origin", "ORIGIN", "only model, tuner, user, seed or reference"},
          {"island", "N", "only those of this island"},
          {"idea", "ID", "only those that try this idea"},
          {"model", "NAME", "only those whose source this model wrote"},
          {"device", "NAME", "as judged on this device; a part of its name will do"},
          {"since", "TIME", "only those made in the last 90m, 12h or 2d"},
          limit()};
}

}  // namespace

std::vector<Command> browsing_commands() {
  return {
      {.name = "best",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "Show the confirmed champion, and whether to ship it",
       .example = "kevo best softmax",
       .run = best},
      {.name = "list",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "List a problem's kernels, newest first",
       .example = "kevo list softmax --sort fastest --since 12h",
       .options = list_options(),
       .run = list},
      {.name = "show",
       .arguments = "ID",
       .min_words = 1,
       .max_words = 1,
       .summary = "Show one kernel, idea or prompt",
       .details = about_ids,
       .example = "kevo show 3f9a61 --prompt --reply",
       .options = {{"source", "", "print only the kernel's source"},
                   {"prompt", "", "print only what the model was asked"},
                   {"reply", "", "print only what it answered"}},
       .run = show},
      {.name = "diff",
       .arguments = "[FROM] ID",
       .min_words = 1,
       .max_words = 2,
       .summary = "Compare two kernels, or one with its parent",
       .details = about_ids,
       .example = "kevo diff 3f9a61 softmax",
       .run = diff},
      {.name = "lineage",
       .arguments = "ID",
       .min_words = 1,
       .max_words = 1,
       .summary = "Tell the ideas that led to a kernel, and what each gained",
       .details = about_ids,
       .example = "kevo lineage softmax --dot | dot -Tsvg > lineage.svg",
       .options = {{"dot", "", "print a graph for Graphviz"}},
       .run = lineage},
      {.name = "ideas",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "Rank a problem's ideas by what they did",
       .example = "kevo ideas softmax",
       .options = {limit()},
       .run = ideas},
      {.name = "islands",
       .arguments = "PROBLEM",
       .min_words = 1,
       .max_words = 1,
       .summary = "Draw each island's grid of elites",
       .example = "kevo islands softmax",
       .run = islands},
      {.name = "search",
       .arguments = "TEXT [PROBLEM...]",
       .min_words = 1,
       .max_words = any_number,
       .summary = "Find text in ideas and sources",
       .details =
           "TEXT is taken as it stands, whatever its case. Knob variants are left out, since "
           "they share their parent's source.",
       .example = "kevo search wgmma matmul --in sources",
       .options = {{"in", "PLACE", "look only in ideas, or only in sources"}, limit()},
       .run = search},
  };
}

}  // namespace kevo::cli
