roadlens_fuzzer(request roadlens_server main.cc mutator.cc seeds.cc)
