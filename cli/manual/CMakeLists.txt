# The man pages are made from the command table, so they cannot go stale.
add_executable(kevo_manual_writer man_pages.cpp)
target_link_libraries(kevo_manual_writer PRIVATE kevo_cli)
target_compile_definitions(kevo_manual_writer PRIVATE KEVO_VERSION="${PROJECT_VERSION}")
set_target_properties(kevo_manual_writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(folder ${PROJECT_BINARY_DIR}/manual)
file(GLOB_RECURSE completions share/*)
add_custom_command(OUTPUT ${folder}/man/man1/kevo.1 DEPENDS kevo_manual_writer kevod ${completions} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${folder}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/share ${folder}
  COMMAND kevod --help | $<TARGET_FILE:kevo_manual_writer> ${folder})
add_custom_target(kevo_manual ALL DEPENDS ${folder}/man/man1/kevo.1)
