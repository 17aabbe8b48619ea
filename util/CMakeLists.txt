kevo_library(kevo_util FOLDERS .
  LINKS fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS} rt)
