kevo_test(fuzz_tests LINKS kevo_agents kevo_tools kevo_mcp kevo_models kevo_control kevo_worker_protocol)

if(KEVO_SANITIZE MATCHES address)
  # The parsers once more, optimised and traced, so that the rest of the build stays as it is.
  kevo_library(kevo_fuzzed FOLDERS ../../evo/replies ../../daemon/models/wire LINKS kevo_evo)
  target_sources(kevo_fuzzed PRIVATE targets.cpp protocol_targets.cpp ../../util/text.cpp
    ../../evo/types/json.cpp ../../daemon/protocol/message.cpp ../../gpu/protocol/frames.cpp
    ../../gpu/protocol/messages.cpp agent_targets.cpp ../../cli/mcp/message_reader.cpp
    ../../cli/mcp/server.cpp ../../daemon/agents/text_form.cpp ../../daemon/tools/arguments.cpp
    ../../daemon/models/coding_agents/transcript.cpp ../../daemon/protocol/json_text.cpp)
  set_target_properties(kevo_fuzzed PROPERTIES EXCLUDE_FROM_ALL ON)
  target_compile_options(kevo_fuzzed PUBLIC -O1 -fsanitize=fuzzer-no-link)
  foreach(target reply edit stream control worker arguments calls mcp transcript)
    add_executable(fuzz_${target} EXCLUDE_FROM_ALL libfuzzer/${target}.cpp)
    target_link_libraries(fuzz_${target} PRIVATE kevo_fuzzed -fsanitize=fuzzer)
    # The libraries' unity objects hold the parsers too. The traced copy comes first, and wins.
    target_link_options(fuzz_${target} PRIVATE LINKER:--allow-multiple-definition)
  endforeach()
endif()
