#ifndef ROADLENS_TESTS_BENCH_MASKS_H_
#define ROADLENS_TESTS_BENCH_MASKS_H_

#include "tests/bench/course.h"

namespace roadlens::bench {

// Times captures of the drive with the foliage's mask replaced by a small and a
// large one, unchanged and alternating.
void RunMasks(const Course& course);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_MASKS_H_
