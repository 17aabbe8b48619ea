find_package(Boost 1.74 CONFIG REQUIRED)
find_package(spdlog REQUIRED)
kevo_library(kevo_loop FOLDERS . LINKS kevo_control Boost::headers spdlog::spdlog Threads::Threads)
