roadlens_library(traffic absl::status absl::statusor absl::str_format glm::glm)
