roadlens_subfolders()
