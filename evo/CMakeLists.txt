kevo_library(kevo_types FOLDERS types evidence LINKS kevo_util)

find_package(tomlplusplus REQUIRED)
kevo_library(kevo_evo FOLDERS problem prompts replies search settings tuning
  LINKS kevo_types tomlplusplus::tomlplusplus)
