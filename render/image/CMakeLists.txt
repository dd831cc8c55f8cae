roadlens_library(image roadlens_core hwy::hwy)
