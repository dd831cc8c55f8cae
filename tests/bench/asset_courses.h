#ifndef ROADLENS_TESTS_BENCH_ASSET_COURSES_H_
#define ROADLENS_TESTS_BENCH_ASSET_COURSES_H_

#include <memory>

#include "render/assets/registry.h"
#include "tests/bench/course.h"

namespace roadlens::bench {

// With seven more cars, from 9 to 27 m ahead of the camera's.
Course WithConvoy(Course course);
// Binds a model of 35,000 triangles to those cars alone.
std::unique_ptr<const render::Registry> OpenDenseCar();

// With its town written as a package of 3 million near triangles or more, and
// read back. Prints the package's size and the time to read it.
Course InPackage(Course course);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_ASSET_COURSES_H_
