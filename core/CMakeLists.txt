roadlens_library(core absl::status absl::statusor absl::strings absl::str_format
                 absl::flat_hash_map glm::glm TBB::tbb)
