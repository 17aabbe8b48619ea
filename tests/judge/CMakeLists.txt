kevo_test(judge_tests LINKS kevo_compiler kevo_evo kevo_judge kevo_judging kevo_toolkit NEEDS kevo_workers)
target_compile_definitions(judge_tests PRIVATE
  KEVO_CMAKE="${CMAKE_COMMAND}" KEVO_GENERATOR="${CMAKE_GENERATOR}"
  KEVO_NVCC="$<$<BOOL:${CUDAToolkit_FOUND}>:${CUDAToolkit_NVCC_EXECUTABLE}>")

# The parts of the CUDA worker that need neither a GPU nor the toolkit.
set(portable export_check.cpp kernel_names.cpp recording.cpp tool_reports.cpp)
list(TRANSFORM portable PREPEND ${PROJECT_SOURCE_DIR}/gpu/cuda/)
target_sources(judge_tests PRIVATE ${portable})

# A Runner looks for its program beside the one that makes it.
file(CREATE_LINK ../bin/kevo-runner ${PROJECT_BINARY_DIR}/tests/kevo-runner SYMBOLIC)
