#include "evo/replies/reply_parser.hpp"

#include <catch2/catch.hpp>

namespace kevo {
namespace {

using Catch::Contains;

const std::string entry = "void run(Args a) {}\n";

std::string fenced(const std::string& tag, const std::string& code) {
  return "```" + tag + "\n" + code + "```\n";
}

std::string edit(const std::string& search, const std::string& replacement) {
  return "<<<<<<< SEARCH\n" + search + "=======\n" + replacement + ">>>>>>> REPLACE\n";
}

/// Parses `reply` against a parent made of `body` and the entry point.
std::string source_of(const std::string& reply, const std::string& body = "int old;\n") {
  const ParsedCode code = parse_code(reply, body + entry, Target::cpu);
  CHECK(code.fault.empty());
  return code.source;
}

std::string fault_of(const std::string& reply, const std::string& body = "int old;\n") {
  const ParsedCode code = parse_code(reply, body + entry, Target::cpu);
  CHECK(code.source.empty());
  return code.fault;
}

std::vector<std::string> texts_of(std::string_view reply) {
  std::vector<std::string> texts;
  for (const ProposedIdea& idea : parse_ideas(reply)) texts.push_back(idea.text);
  return texts;
}

using Texts = std::vector<std::string>;

TEST_CASE("CRLF does not turn the language tag into code") {
  CHECK(source_of("```cuda\r\nint x;\r\nvoid run(Args a) {}\r\n```") == "int x;\n" + entry);
}

TEST_CASE("the last closed block that defines the entry point wins") {
  const std::string tag = GENERATE("cuda", "cu", "cpp", "c++", "", "CUDA", "cpp title=k.cu");
  const std::string wanted = fenced(tag, "int wanted;\n" + entry);
  const std::string c_block = fenced("c", "int c;\n" + entry);
  CHECK(source_of(c_block + wanted) == "int wanted;\n" + entry);
  CHECK(source_of(wanted + c_block) == "int wanted;\n" + entry);
  CHECK(source_of(fenced("cpp", entry) + wanted + fenced("cpp", "run(a);\n") +
                  fenced("python", entry)) == "int wanted;\n" + entry);
}

TEST_CASE("fences may be indented or made of tildes or longer") {
  CHECK(source_of("1. Code:\n   ```cpp\n   " + entry + "   ```") == entry);
  CHECK(source_of("~~~cpp\n" + entry + "~~~") == entry);
  CHECK(source_of("````cpp\n/*\n```\n*/\n" + entry + "````") == "/*\n```\n*/\n" + entry);
}

TEST_CASE("a kernel is found however loosely it is fenced") {
  const std::string reply = GENERATE_COPY(
      "It goes like this: " + fenced("cpp", entry), "Here it is. " + fenced("cpp", entry),
      "<answer>\n```cpp\n" + entry + "```</answer>", "```cpp\nvoid run(Args a) {}```\nDone.",
      "```cpp\n" + entry + "``` That is all.\nBye", "> ```cpp\n> " + entry + "> ```",
      "1. Code:\n    ```cpp\n" + entry + "    ```", "```cpp\n" + entry,
      "```markdown\nSo:\n" + fenced("cpp", entry) + "```",
      "```cpp\nvoid run(Args a) {\n" + fenced("cpp", entry),
      "I put it in ``` marks as asked.\n" + fenced("cpp", entry), fenced("kernel.cuh", entry),
      entry);
  CAPTURE(reply);
  CHECK(source_of(reply) == entry);
}

TEST_CASE("a reply reads the same however it was saved") {
  CHECK(source_of("\uFEFF" + fenced("cpp", entry)) == entry);
  CHECK(source_of("```cpp\rvoid\u00A0run(Args a) {}\r```\r") == entry);
  CHECK(texts_of("\uFEFF1. Tile\r2.\u00A0Fuse\r") == Texts{"Tile", "Fuse"});
}

TEST_CASE("chat text is never source") {
  CHECK_THAT(fault_of("Here is the kernel:\n" + entry), Contains("no code"));
  CHECK_THAT(fault_of(""), Contains("no code"));
  CHECK(source_of("Here is the kernel:\n" + fenced("cpp", entry) + "Enjoy!") == entry);
}

TEST_CASE("the entry point must be defined and be the target's") {
  const std::string code =
      GENERATE("// void run(Args a) {}\n", "/* void run(Args a) {} */\n", "void run(Args a);\n",
               "void rerun(Args a) {}\n", "void f(Args a) { if (run(a)) {} }\n");
  CHECK_THAT(fault_of(fenced("cpp", code)), Contains("void run(Args a)"));

  const std::string plan = "__host__ __device__ void plan (Plan& p,\n  const Args& a)\n{\n}\n";
  CHECK(parse_code(fenced("cuda", plan), "", Target::cuda).source == plan);
  CHECK_THAT(parse_code(fenced("cuda", entry), "", Target::cuda).fault, Contains("void plan("));
}

TEST_CASE("a placeholder is named in the fault") {
  const std::string comment = GENERATE("// ... rest unchanged", "/* ... existing code ... */",
                                       "// The rest of the kernel remains the same");
  CHECK_THAT(fault_of(fenced("cpp", "int x;\n" + comment + "\n")), Contains(comment));
  CHECK_THAT(fault_of(fenced("cpp", comment + "\n" + entry)), Contains(comment));
  CHECK_THAT(fault_of(edit("int old;\n", comment + "\n")), Contains(comment));
}

TEST_CASE("an ordinary comment is no placeholder") {
  const std::string code = "// ... then reduce\n// The tile size is unchanged.\n" + entry;
  CHECK(source_of(fenced("cpp", code)) == code);
}

TEST_CASE("an unclosed block or edit is truncated") {
  CHECK_THAT(fault_of("```cuda\nint x ="), Contains("truncated"));
  CHECK_THAT(fault_of("```cuda\nvoid run(Args a) {\n  if (a.n) {}\n"), Contains("truncated"));
  CHECK_THAT(fault_of("<<<<<<< SEARCH\nint old;\n=======\nint"), Contains("truncated"));
}

TEST_CASE("reasoning is not the answer") {
  const std::string draft = fenced("cpp", "int draft;\n" + entry);
  CHECK(source_of(draft + "</think>" + fenced("cpp", entry)) == entry);
  CHECK_THAT(fault_of(draft + "</think>answer"), Contains("no code"));
  CHECK_THAT(fault_of("\n<think>\n" + draft), Contains("no code"));
  CHECK(texts_of("<think>\n1. draft\n</think>1. answer") == Texts{"answer"});
}

TEST_CASE("reasoning in other tags is left out wherever it stands") {
  const std::string tag = GENERATE("thought", "thinking", "reasoning");
  const std::string aside =
      "<" + tag + ">\n" + edit("int old;\n", "int draft;\n") + "</" + tag + ">\n";
  const std::string file = "int fresh;\n" + entry;
  CHECK(source_of(aside + fenced("cpp", file)) == file);
  CHECK(source_of(fenced("cpp", file) + aside) == file);
}

TEST_CASE("of an edit and a whole file the later one wins unless it only shows the result") {
  const std::string file = "int fresh;\n" + entry;
  CHECK(source_of(edit("int old;\n", "int draft;\n") + "No:\n" + fenced("cpp", file)) == file);
  CHECK(source_of(fenced("cpp", "int draft;\n" + entry) + edit("int old;\n", "int fresh;\n")) ==
        file);
  CHECK(source_of(edit("b;\n", "int fresh;\n") + fenced("cpp", file), "a;\nb;\n") == "a;\n" + file);
}

TEST_CASE("markers may be miscounted") {
  const std::string reply = GENERATE("<<<<<< SEARCH\na\n======\nb\n>>>>>> REPLACE",
                                     "<<<<<<<SEARCH\na\n=========\nb\n>>>>>>>> replace",
                                     "------- SEARCH\na\n=======\nb\n+++++++ REPLACE");
  CHECK(source_of(reply, "a\n") == "b\n" + entry);
}

TEST_CASE("an edit matches exactly and then ignoring whitespace") {
  CHECK(source_of(edit("int  a;\n", "int b;\n"), "int a;\n") == "int b;\n" + entry);
  CHECK(source_of(edit("a;\nb;\n", "c;\n"), "  a;\n\n  b;\n") == "c;\n" + entry);
  CHECK(source_of(edit("  a;\n", "b;\n"), "a;\n  a;\n") == "a;\nb;\n" + entry);
}

TEST_CASE("an edit needs exactly one match") {
  CHECK_THAT(fault_of(edit("a;\n", "b;\n"), "a;\na;\n"), Contains("matches 2 places"));
  CHECK_THAT(fault_of(edit("float sum = 0; // total\n", "b;\n"), "int i;\nfloat sum = 0;\n"),
             Contains("nearest are:\nfloat sum = 0;\n"));
}

TEST_CASE("edits apply all or none") {
  CHECK(source_of(fenced("cpp", edit("a;\n", "b;\n") + edit("b;\n", "c;\n")), "a;\n") ==
        "c;\n" + entry);
  CHECK_THAT(fault_of(edit("a;\n", "b;\n") + edit("z;\n", "c;\n"), "a;\n"), Contains("edit 2"));
  CHECK_THAT(fault_of(edit(entry, "")), Contains("does not define"));
}

TEST_CASE("unchanged source is no candidate") {
  CHECK_THAT(fault_of(edit("int old;\n", "int old;\n")), Contains("changes nothing"));
  CHECK_THAT(fault_of(fenced("cpp", "int old;\n" + entry)), Contains("changes nothing"));
}

TEST_CASE("of several rules only the one as long as the markers divides an edit") {
  const std::string rule = GENERATE("// ==========\n", "=====\n", "========\n");
  CHECK(source_of(edit(rule + "a;\n", "b;\n"), rule + "a;\n") == "b;\n" + entry);
}

TEST_CASE("a second divider or a lost marker rejects the edits") {
  CHECK_THAT(fault_of(edit("a\n", "b\n=======\n"), "a\n"), Contains("Edit 1 is malformed"));
  CHECK_THAT(fault_of(edit("a\n", "b\n") + "b\n=======\nc\n>>>>>>> REPLACE\n", "a\n"),
             Contains("Edit 2 is malformed"));
}

TEST_CASE("an empty replacement deletes and spares the next edit") {
  CHECK(source_of(edit("a\n", "") + edit("b\n", "c\n"), "a\nb\n") == "c\n" + entry);
}

TEST_CASE("an empty search is rejected") {
  CHECK_THAT(fault_of(edit("", "int y;\n")), Contains("is empty"));
}

TEST_CASE("a marker may end in an angle bracket and spaces") {
  CHECK(source_of("<<<<<<< SEARCH> \na\n=======  \nb\n>>>>>>> REPLACE>", "a\n") == "b\n" + entry);
}

TEST_CASE("a whole file stands in for edits that fail but a quotation does not") {
  const std::string file = "int fresh;\n" + entry;
  CHECK(source_of(edit("z\n", "y\n") + fenced("cpp", file)) == file);
  CHECK(source_of(fenced("cpp", entry) + edit("int old;\n", "int fresh;\n")) == file);
  CHECK_THAT(fault_of(fenced("cpp", entry) + edit("z\n", "y\n")), Contains("not in the source"));
}

TEST_CASE("ideas are the outermost items with their continuation lines") {
  CHECK(texts_of("Ideas:\n1. Tile\n   it.\n- in 2D\n\n2) Fuse\n2.5x faster\n\nGood luck!") ==
        Texts{"Tile it. - in 2D", "Fuse 2.5x faster"});
  CHECK(texts_of("- Tile\r\n  1. load\r\n* Fuse\r\n") == Texts{"Tile 1. load", "Fuse"});
  CHECK(texts_of("Facts:\n- it is slow\n\n1. Tile") == Texts{"Tile"});
  CHECK(texts_of("### 1. Tile\n\nUse 32.\n1. load\n### Idea 2: Fuse\n## Summary\nBye") ==
        Texts{"Tile Use 32. 1. load", "Fuse"});
  CHECK(texts_of("**1. Tile**\n\nUse 32.\n\n**2.** Fuse") == Texts{"Tile Use 32.", "Fuse"});
  CHECK(texts_of("No list here.\n1.\n").empty());
}

TEST_CASE("an analysis or a ranking is not taken for the ideas") {
  const std::string reply = GENERATE(
      "1. It reads 32 KB, all of it from memory.\n2. It adds.\n\nIdeas:\n\n1. [memory] Tile it\n2. "
      "[fusion] Fuse it",
      "### 1. Analysis\nSlow.\n### 2. Ideas\n1. [memory] Tile it\n2. [fusion] Fuse it",
      "1. Bytes\n2. Flops\n\n- [memory] Tile it\n- `[fusion]` Fuse it",
      "## Memory\n1. [memory] Tile it\n## Fusion\n1. [fusion] Fuse it",
      "[memory] Tile it\n\n[fusion] Fuse it", "1. Bytes\n2. Flops\n1. Tile it\n2. Fuse it",
      "(1) Tile it\n(2) Fuse it\n\nRanking:\n1. Fuse\n2. Tile", "1. Tile it\n1. Fuse it");
  CAPTURE(reply);
  CHECK(texts_of(reply) == Texts{"Tile it", "Fuse it"});
  CHECK(texts_of("### 1. Tile\n[memory] It\n### 2. Fuse\n[fusion] It") ==
        Texts{"Tile [memory] It", "Fuse [fusion] It"});
}

TEST_CASE("code among ideas is left out but a fenced list is read") {
  CHECK(texts_of("- Tile\n```diff\n- old\n```\n- Fuse") == Texts{"Tile", "Fuse"});
  CHECK(texts_of("```\n1. Tile\n2. Fuse\n```") == Texts{"Tile", "Fuse"});
}

TEST_CASE("an endless idea is cut") {
  CHECK(texts_of("1. " + std::string(100'000, 'a')) == Texts{std::string(4000, 'a') + "..."});
}

TEST_CASE("a leading tag gives an idea its category") {
  const auto ideas = parse_ideas("1. [memory] Tile\n2. **[Fusion]**: Fuse\n3. [magic] Wish");
  REQUIRE(ideas.size() == 3);
  CHECK((ideas[0].category == Category::memory && ideas[0].text == "Tile"));
  CHECK((ideas[1].category == Category::fusion && ideas[1].text == "Fuse"));
  CHECK((!ideas[2].category && ideas[2].text == "[magic] Wish"));
}

}  // namespace
}  // namespace kevo
