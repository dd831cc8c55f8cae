roadlens_tests(scene roadlens_studio)
