add_executable(kevo-stand-in stand_in.cpp)
target_link_libraries(kevo-stand-in PRIVATE kevo_worker_protocol)

add_library(kevo-faulty-disk MODULE faulty_disk.cpp)
target_link_libraries(kevo-faulty-disk PRIVATE ${ROCKSDB_LIBRARY})
target_include_directories(kevo-faulty-disk SYSTEM PRIVATE ${ROCKSDB_INCLUDE_DIR})
set_target_properties(kevo-faulty-disk PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_library(kevo_rig STATIC rig.cpp)
target_link_libraries(kevo_rig PUBLIC kevo_control kevo_store Threads::Threads)
add_dependencies(kevo_rig kevo kevo-stand-in kevo-faulty-disk)

add_library(kevo_filling STATIC filling.cpp)
target_link_libraries(kevo_filling PUBLIC kevo_rig)
add_executable(kevo-bench-archive archive_bench.cpp)
target_link_libraries(kevo-bench-archive PRIVATE kevo_filling kevo_simulation)
add_executable(kevo-bench-commands commands_bench.cpp)
target_link_libraries(kevo-bench-commands PRIVATE kevo_filling)
add_executable(kevo-bench-kills kills_bench.cpp)
target_link_libraries(kevo-bench-kills PRIVATE kevo_rig kevo_models)
add_executable(kevo-bench-full-disk full_disk_bench.cpp)
target_link_libraries(kevo-bench-full-disk PRIVATE kevo_rig)
# They only drive kevod, and build far sooner so.
foreach(target kevo_rig kevo-bench-archive kevo-bench-commands kevo-bench-kills kevo-bench-full-disk)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
