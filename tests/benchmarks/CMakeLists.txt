# For developers: they are built beside kevo, where `kevo bench` finds them, and are not installed.
kevo_library(kevo_simulation FOLDERS simulation LINKS kevo_evo)
foreach(subject search tuner)
  add_executable(kevo-bench-${subject} ${subject}_bench.cpp)
  target_link_libraries(kevo-bench-${subject} PRIVATE kevo_simulation)
endforeach()

add_library(kevo_real_kernels STATIC real_kernels.cpp)
target_link_libraries(kevo_real_kernels PUBLIC kevo_evo kevo_judging kevo_store)
foreach(subject judge confirm baselines crowns knobs)
  add_executable(kevo-bench-${subject} ${subject}_bench.cpp)
  target_link_libraries(kevo-bench-${subject} PRIVATE kevo_real_kernels)
  add_dependencies(kevo-bench-${subject} kevo_workers)
endforeach()

# The libraries do their work, and they build far sooner so.
foreach(subject search tuner judge confirm baselines crowns knobs)
  target_compile_options(kevo-bench-${subject} PRIVATE -O0)
endforeach()
target_compile_options(kevo_real_kernels PRIVATE -O0)

kevo_subfolders()
