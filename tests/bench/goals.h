#ifndef ROADLENS_TESTS_BENCH_GOALS_H_
#define ROADLENS_TESTS_BENCH_GOALS_H_

#include <string>

namespace roadlens::bench {

// Each returns a remark that says whether the goal is met, and adds a line to
// the file that ROADLENS_GOALS names, for goal_table.py.
std::string AtLeast(const std::string& goal, const std::string& which,
                    double measured, double bound);
std::string AtMost(const std::string& goal, const std::string& which,
                   double measured, double bound);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_GOALS_H_
