#ifndef ROADLENS_TESTS_BENCH_REPORT_H_
#define ROADLENS_TESTS_BENCH_REPORT_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"

namespace roadlens::bench {

// By nearest rank.
double Percentile(std::vector<double> values, double percentile);

// The times of one thing over many ticks.
class Times {
 public:
  // Adds the wall time of `work`, and the CPU time of all threads meanwhile.
  void Measure(absl::FunctionRef<void()> work);
  // Tick by tick.
  Times operator+(const Times& other) const;
  // Of the median wall times.
  double operator/(const Times& other) const {
    return WallMs() / other.WallMs();
  }

  double WallMs(double percentile = 50) const;
  double CpuMs(double percentile = 50) const;

 private:
  std::vector<double> wall_ms_;
  std::vector<double> cpu_ms_;
};

void PrintHeading(const std::string& title);
void PrintRow(const std::string& name, const Times& times,
              const std::string& remark = "");

// Remarks that give ratios of median times.
std::string Speedup(const Times& ours, const Times& other);
std::string Cost(const Times& times, const Times& base);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_REPORT_H_
