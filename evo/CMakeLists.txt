kevo_library(kevo_types FOLDERS types evidence LINKS kevo_util)
file(GLOB library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/etc/include/kevo/*.cuh)
kevo_embed(kevo_types library_files ${library})

find_package(tomlplusplus REQUIRED)
kevo_library(kevo_evo FOLDERS problem prompts replies search settings tuning
  LINKS kevo_types tomlplusplus::tomlplusplus)
