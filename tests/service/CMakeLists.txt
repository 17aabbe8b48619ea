# In place of a GPU: a worker that also passes for the compiler, and NVIDIA's management library.
set(stand_ins ${PROJECT_BINARY_DIR}/tests/stand_ins)
add_executable(stand_in_worker stand_ins/worker.cpp)
target_link_libraries(stand_in_worker PRIVATE kevo_worker_protocol)
add_library(stand_in_nvml SHARED stand_ins/nvml.cpp)
set_target_properties(stand_in_worker stand_in_nvml PROPERTIES COMPILE_OPTIONS -O0
  RUNTIME_OUTPUT_DIRECTORY ${stand_ins} LIBRARY_OUTPUT_DIRECTORY ${stand_ins})
set_target_properties(stand_in_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)

kevo_test(service_tests LINKS kevo_test_driver kevo_config kevo_worker_protocol
  NEEDS stand_in_worker stand_in_nvml kevo-bench-soak)
target_sources(service_tests PRIVATE ../judge/descendants.cpp)
pkg_check_modules(SYSTEMD IMPORTED_TARGET libsystemd)
if(SYSTEMD_FOUND)  # for the stand-in for logind
  target_link_libraries(service_tests PRIVATE PkgConfig::SYSTEMD)
endif()
target_compile_definitions(service_tests PRIVATE KEVO_STAND_INS="${stand_ins}")

add_test(NAME "workers run under a real Slurm"
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/try-slurm ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set_tests_properties("workers run under a real Slurm" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
