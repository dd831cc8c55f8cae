#ifndef ROADLENS_TESTS_BENCH_WIRE_COURSE_H_
#define ROADLENS_TESTS_BENCH_WIRE_COURSE_H_

// What the benchmarks of calls share. Errors throw.

#include <span>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/bench/report.h"

namespace roadlens::bench::wire {

void Require(const absl::Status& status);

struct Size {
  int width, height;
  int ticks;  // How many are timed: fewer for large images.

  std::string Name() const;
};
inline constexpr Size kSizes[] = {
    {512, 256, 60}, {800, 600, 30}, {1920, 1080, 10}, {3840, 2160, 5}};

// A map on a server, and traffic on it.
class Course {
 public:
  Course(client::Client client, std::string name, std::string xodr,
         uint64_t seed);

  const client::Client& client() const { return client_; }
  const std::string& name() const { return name_; }
  const std::string& xodr() const { return xodr_; }
  const v1::LoadMapResponse& map() const { return map_; }
  v1::CreateWorldRequest Creation() const;
  // On a new world.
  client::TickStream Stream(std::span<const v1::RigCamera> cameras) const;

  // 60 vehicles and 40 walkers, 0.1 s apart. The first resets its world.
  const std::vector<v1::Tick>& traffic() const { return traffic_; }
  // Ticks of `actors` vehicles that move along the lanes.
  std::vector<v1::Tick> Crowd(int actors, int ticks, bool on_ground) const;

 private:
  client::Client client_;
  std::string name_;
  std::string xodr_;
  uint64_t seed_;
  v1::LoadMapResponse map_;
  std::vector<v1::Tick> traffic_;
};

// On the first actor, at `fast` quality, with one output.
v1::RigCamera FrontCamera(Size size, v1::Output output,
                          v1::Format format = v1::FORMAT_UNSPECIFIED,
                          v1::Compression compression = v1::COMPRESSION_NONE);

// As Cost, and adds the ratio to the table of goals.
std::string CostGoal(const std::string& goal, const std::string& which,
                     const Times& times, const Times& base, double at_most);

// The sections of the benchmark.
void BenchUpdateHandler(const Course& course, int threads);
void BenchFiles(const Course& course);
void BenchCalls(const Course& course);
void BenchFrames(const Course& course);
void BenchClients(const Course& course);

// Serves what python_bench.py compares a frame with, until standard input ends.
void ServePeer(int threads);

}  // namespace roadlens::bench::wire

#endif  // ROADLENS_TESTS_BENCH_WIRE_COURSE_H_
