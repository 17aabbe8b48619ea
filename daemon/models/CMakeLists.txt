find_package(CURL 7.85 REQUIRED)
kevo_library(kevo_models FOLDERS . coding_agents transport wire
  LINKS kevo_control kevo_evo kevo_process CURL::libcurl Threads::Threads)
