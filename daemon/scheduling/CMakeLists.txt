# gpu/protocol and evo/settings each define a kevo::Setting, and one program cannot hold both. Until
# one is renamed, kevod has its own build of kevo_judging with that name changed.
kevo_library(kevod_judging FOLDERS ../judging ../../gpu/protocol
  LINKS kevo_vocabulary Threads::Threads)
target_compile_definitions(kevod_judging PRIVATE Setting=WorkerSetting)

kevo_library(kevo_scheduling FOLDERS . LINKS kevo_loop kevo_store kevo_evo kevod_judging kevo_models)
