roadlens_tests(core roadlens_core)
