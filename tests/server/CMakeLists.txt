roadlens_tests(server roadlens_core)
