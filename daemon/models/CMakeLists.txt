find_package(CURL REQUIRED)
kevo_library(kevo_models FOLDERS . transport wire
  LINKS kevo_evo CURL::libcurl Threads::Threads)
