#include "tests/bench/goals.h"

#include <cstdlib>
#include <fstream>

#include "absl/strings/str_format.h"

namespace roadlens::bench {
namespace {

std::string Record(const std::string& goal, const std::string& which,
                   double measured, const char* relation, double bound,
                   bool met) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
  if (const char* path = std::getenv("ROADLENS_GOALS")) {
    std::ofstream(path, std::ios::app) << absl::StrFormat(
        "goal\t%s\t%s\t%g\t%s\t%g\n", goal, which, measured, relation, bound);
  }
  return absl::StrFormat("; goal %s %g: %s", relation, bound,
                         met ? "met" : "MISSED");
}

}  // namespace

std::string AtLeast(const std::string& goal, const std::string& which,
                    double measured, double bound) {
  return Record(goal, which, measured, "at least", bound, measured >= bound);
}

std::string AtMost(const std::string& goal, const std::string& which,
                   double measured, double bound) {
  return Record(goal, which, measured, "at most", bound, measured <= bound);
}

}  // namespace roadlens::bench
