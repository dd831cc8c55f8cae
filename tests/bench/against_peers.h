#ifndef ROADLENS_TESTS_BENCH_AGAINST_PEERS_H_
#define ROADLENS_TESTS_BENCH_AGAINST_PEERS_H_

// Sections that time us beside Embree and llvmpipe.

#include "tests/bench/course.h"

namespace roadlens::bench {

void RunVisibility(const Course& course);
void RunRgb(const Course& course);
void RunFullHd(const Course& course);
void RunPackage(const Course& course);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_AGAINST_PEERS_H_
