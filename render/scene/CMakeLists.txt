find_package(meshoptimizer CONFIG REQUIRED)
roadlens_library(scene roadlens_core meshoptimizer::meshoptimizer)
