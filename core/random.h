#ifndef ROADLENS_CORE_RANDOM_H_
#define ROADLENS_CORE_RANDOM_H_

#include <cstdint>

namespace roadlens {

// The SplitMix64 finalizer (Steele, Lea and Flood, 2014). Pictures must be the
// same in every process, which rules out absl::Hash and the standard library's
// distributions.
constexpr uint64_t Mix(uint64_t value) {
  value += 0x9e3779b97f4a7c15;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}
constexpr uint64_t Mix(uint64_t a, uint64_t b) { return Mix(Mix(a) ^ b); }

// A seeded sequence that costs nothing to start.
class Random {
 public:
  explicit constexpr Random(uint64_t seed) : state_(Mix(seed)) {}

  constexpr uint64_t Bits() { return Mix(state_++); }
  // In [low, high).
  constexpr double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(Bits() >> 11) * 0x1p-53;
  }
  // In [0, count).
  constexpr int Below(int count) { return static_cast<int>(Bits() % count); }
  constexpr bool Chance(double probability) { return Uniform() < probability; }

 private:
  uint64_t state_;
};

}  // namespace roadlens

#endif  // ROADLENS_CORE_RANDOM_H_
