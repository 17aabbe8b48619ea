# kevo_library(NAME FOLDERS a b... [LINKS x y...]): every .cpp directly in the folders but main.cpp.
function(kevo_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LINKS" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARG_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_LINKS})
endfunction()

# kevo_test(NAME [LINKS x y...] [NEEDS program...]): one Catch2 program from this folder's .cpp files.
function(kevo_test name)
  cmake_parse_arguments(ARG "" "" "LINKS;NEEDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name} PRIVATE -O0)  # halves the time of a clean build
  target_link_libraries(${name} PRIVATE kevo_test_support ${ARG_LINKS})
  if(ARG_NEEDS)
    add_dependencies(${name} ${ARG_NEEDS})
  endif()
  catch_discover_tests(${name} PROPERTIES LABELS ${name} SKIP_RETURN_CODE 4 TIMEOUT 900)
endfunction()

# kevo_embed(TARGET FUNCTION FILE... [BASE folder]): defines `const Files& kevo::FUNCTION()`, keyed by
# file name, or by the path within BASE.
function(kevo_embed target function)
  cmake_parse_arguments(ARG "" "BASE" "" ${ARGN})
  set(inputs ${ARG_UNPARSED_ARGUMENTS})
  if(KEVO_LINT)
    return()
  endif()
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  add_custom_command(OUTPUT ${output} DEPENDS ${inputs} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DOUTPUT=${output} "-DINPUTS=${inputs}" -DBASE=${ARG_BASE}
            -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(${target} PRIVATE ${output})
endfunction()

# kevo_subfolders([EXCEPT name...]): adds every other subfolder that has a CMakeLists.txt.
function(kevo_subfolders)
  cmake_parse_arguments(ARG "" "" "EXCEPT" ${ARGN})
  file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
  foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    if(NOT folder IN_LIST ARG_EXCEPT)
      add_subdirectory(${folder})
    endif()
  endforeach()
endfunction()

# kevo_targets(VARIABLE FOLDER): the targets that the folder and those below it have made so far.
function(kevo_targets variable folder)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  get_property(subfolders DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(subfolder ${subfolders})
    kevo_targets(below ${subfolder})
    list(APPEND targets ${below})
  endforeach()
  set(${variable} ${targets} PARENT_SCOPE)
endfunction()
