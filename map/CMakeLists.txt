find_package(pugixml CONFIG REQUIRED)

roadlens_library(map roadlens_core absl::flat_hash_set absl::inlined_vector
                 pugixml::pugixml)
