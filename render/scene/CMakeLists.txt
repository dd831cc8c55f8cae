find_package(meshoptimizer CONFIG REQUIRED)
roadlens_library(scene roadlens_core absl::flat_hash_map
                 hwy::hwy meshoptimizer::meshoptimizer)
