add_executable(kevo-bench-import import_bench.cpp)
target_compile_options(kevo-bench-import PRIVATE -O0)  # Python does the work
target_link_libraries(kevo-bench-import PRIVATE kevo_importer)
kevo_embed(kevo-bench-import survey_files ${CMAKE_CURRENT_SOURCE_DIR}/survey.py)
