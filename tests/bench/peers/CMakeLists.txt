find_package(embree 3 CONFIG REQUIRED)
pkg_check_modules(osmesa REQUIRED IMPORTED_TARGET osmesa)
roadlens_library(bench_peers roadlens_actors roadlens_raster embree PkgConfig::osmesa)
