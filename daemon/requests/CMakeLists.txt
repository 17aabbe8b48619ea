kevo_library(kevo_requests FOLDERS .
  LINKS kevo_scheduling kevo_tools kevo_config kevo_doctor kevo_contract kevo_reporting)
