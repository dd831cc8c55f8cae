roadlens_library(lens roadlens_image)
