roadlens_library(map roadlens_core)
