find_package(nlohmann_json CONFIG REQUIRED)
find_package(TinyGLTF CONFIG REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
roadlens_library(assets roadlens_actors roadlens_scene nlohmann_json::nlohmann_json
                 PkgConfig::stb TinyGLTF::TinyGLTF)
