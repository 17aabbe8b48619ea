kevo_library(kevo_contract FOLDERS contract contract/export LINKS kevo_types)
file(GLOB prelude CONFIGURE_DEPENDS contract/prelude/*.h)
file(GLOB templates CONFIGURE_DEPENDS contract/templates/*.in contract/templates/python/*.in
  contract/templates/python/*.py contract/templates/python/*.h contract/templates/python/*.cpp)
kevo_embed(kevo_contract prelude_files ${prelude})
kevo_embed(kevo_contract export_templates ${templates})

kevo_library(kevo_worker_protocol FOLDERS protocol LINKS kevo_types Threads::Threads)

pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
kevo_library(kevo_sandbox FOLDERS sandbox LINKS kevo_worker_protocol PkgConfig::seccomp)

# It starts once for each sample, so it links no more than it needs. Its own limits on memory and
# system calls would kill a sanitizer.
add_executable(kevo-runner runner/main.cpp runner/repeating.cpp sandbox/confinement.cpp ../util/clock.cpp
  ../util/descriptor.cpp ../util/process.cpp ../util/sandbox_support.cpp ../util/text.cpp)
target_link_libraries(kevo-runner PRIVATE fmt::fmt PkgConfig::seccomp Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(kevo-runner PROPERTIES KEVO_UNSANITIZED ON)

if(CUDAToolkit_FOUND)
  kevo_library(kevo_compiler FOLDERS compiler compiler/with_cuda
    LINKS kevo_contract kevo_sandbox kevo_toolkit)
  target_include_directories(kevo_compiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  kevo_library(kevo_compiler FOLDERS compiler compiler/without_cuda LINKS kevo_contract kevo_sandbox)
endif()
add_executable(kevo-compiler compiler/main.cpp)
target_link_libraries(kevo-compiler PRIVATE kevo_compiler)

kevo_library(kevo_judge FOLDERS judge LINKS kevo_contract kevo_sandbox kevo_torch)

kevo_library(kevo_cpu FOLDERS cpu LINKS kevo_judge)
# Even in a debug build: it measures the processor's ceilings, and fills every input.
target_compile_options(kevo_cpu PRIVATE -O2 -ffp-contract=fast -fno-math-errno)
set_target_properties(kevo_cpu PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
add_executable(kevo-worker-cpu cpu/main.cpp)
target_link_libraries(kevo-worker-cpu PRIVATE kevo_cpu)

add_custom_target(kevo_workers DEPENDS kevo-compiler kevo-runner kevo-worker-cpu)

kevo_subfolders(EXCEPT cuda)
if(CUDAToolkit_FOUND)
  add_subdirectory(cuda)
endif()
