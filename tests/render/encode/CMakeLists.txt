pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)
roadlens_tests(encode roadlens_sensor PkgConfig::stb)
