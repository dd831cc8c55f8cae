#ifndef ROADLENS_TESTS_BENCH_SECTIONS_H_
#define ROADLENS_TESTS_BENCH_SECTIONS_H_

#include <span>

#include "tests/bench/course.h"

namespace roadlens::bench {

struct Section {
  const char* name;
  void (*run)(const Course& course);
};

std::span<const Section> Sections();

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_SECTIONS_H_
