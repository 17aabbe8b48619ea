kevo_subfolders()
