find_package(CURL 7.85 REQUIRED)
kevo_library(kevo_models FOLDERS . transport wire
  LINKS kevo_evo kevo_process CURL::libcurl Threads::Threads)
