kevo_library(kevo_vocabulary FOLDERS vocabulary
  LINKS fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto)

find_package(tomlplusplus REQUIRED)
kevo_library(kevo_evo FOLDERS problem prompts replies search settings simulation tuning
  LINKS kevo_vocabulary tomlplusplus::tomlplusplus)
