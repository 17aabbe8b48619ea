// `compile` and `prompt`, which need neither a device nor an added problem, and store nothing.
#pragma once

#include "daemon/protocol/requests.hpp"

namespace kevo::api {

struct CompileRequest {
  ProblemRef problem;
  std::string architecture;  ///< Such as "sm_90a". If it is empty, the problem's or this machine's.
  std::string source;
  bool assembly = false;
  KEVO_MEMBERS(problem, architecture, source, assembly)
};

struct CompiledKernel {
  Verdict verdict = Verdict::ok;  ///< Of the compiler alone.
  std::string reason;
  std::string architecture;
  std::string report;
  std::string notes;
  InstructionMix instructions;
  std::string assembly;
  KEVO_MEMBERS(verdict, reason, architecture, report, notes, instructions, assembly)
};

struct PromptRequest {
  ProblemRef problem;
  std::string architecture;
  std::string idea;  ///< For a prompt that asks for its code. If it is empty, one for ideas.
  KEVO_MEMBERS(problem, architecture, idea)
};

struct PromptPreview {
  std::string kind;
  std::string architecture;
  std::int64_t tokens = 0;  ///< An estimate that errs high.
  std::string text;
  KEVO_MEMBERS(kind, architecture, tokens, text)
};

}  // namespace kevo::api
