#include "tests/bench/report.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "absl/strings/str_format.h"

namespace roadlens::bench {
namespace {

std::string Ratio(const Times& top, const Times& bottom, const char* meaning) {
  return absl::StrFormat("%.2fx %s (CPU %.2fx)", top / bottom, meaning,
                         top.CpuMs() / bottom.CpuMs());
}

}  // namespace

double Percentile(std::vector<double> values, double percentile) {
  std::ranges::sort(values);
  return values.at(
      static_cast<size_t>(std::ceil(percentile / 100 * values.size())) - 1);
}

void Times::Measure(absl::FunctionRef<void()> work) {
  const std::clock_t cpu_start = std::clock();
  const auto start = std::chrono::steady_clock::now();
  work();
  wall_ms_.push_back(std::chrono::duration<double, std::milli>(
                         std::chrono::steady_clock::now() - start)
                         .count());
  cpu_ms_.push_back(1e3 * static_cast<double>(std::clock() - cpu_start) /
                    CLOCKS_PER_SEC);
}

Times Times::operator+(const Times& other) const {
  Times sum = *this;
  for (size_t i = 0; i < wall_ms_.size(); ++i) {
    sum.wall_ms_[i] += other.wall_ms_.at(i);
    sum.cpu_ms_[i] += other.cpu_ms_.at(i);
  }
  return sum;
}

double Times::WallMs(double percentile) const {
  return Percentile(wall_ms_, percentile);
}

double Times::CpuMs(double percentile) const {
  return Percentile(cpu_ms_, percentile);
}

void PrintHeading(const std::string& title) {
  absl::PrintF("\n%-40s %8s %8s %8s %8s\n", title, "wall ms", "p99", "CPU ms",
               "p99");
}

void PrintRow(const std::string& name, const Times& times,
              const std::string& remark) {
  absl::PrintF("  %-38s %8.2f %8.2f %8.2f %8.2f%s%s\n", name, times.WallMs(),
               times.WallMs(99), times.CpuMs(), times.CpuMs(99),
               remark.empty() ? "" : "  ", remark);
  std::fflush(stdout);
}

std::string Speedup(const Times& ours, const Times& other) {
  return Ratio(other, ours, "as fast");
}

std::string Cost(const Times& times, const Times& base) {
  return Ratio(times, base, "the cost");
}

}  // namespace roadlens::bench
