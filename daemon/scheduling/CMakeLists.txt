kevo_library(kevo_scheduling FOLDERS . LINKS kevo_loop kevo_store kevo_evo kevo_judging kevo_models kevo_config
  kevo_agents)
