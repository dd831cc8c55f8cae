#ifndef ROADLENS_TESTS_FUZZ_SEEDS_H_
#define ROADLENS_TESTS_FUZZ_SEEDS_H_

#include <string>
#include <utility>
#include <vector>

// What the fuzzer starts from. Messages are in Protobuf's text format, and "$"
// stands for the id of the seed map or of a world on it.

namespace roadlens::server {

extern const char kSeedTown[];
extern const char kSeedTick[];
// Separated by spaces.
extern const char kAttributeNames[];
extern const char kWords[];

// The map fuzzer's seed, read from the project root.
std::string SeedMap();

// Requests that succeed in this order, each with the name of its type.
using SeedCalls = std::vector<std::pair<std::string, std::string>>;
std::vector<SeedCalls> FuzzSeeds(const std::string& checkpoint);

}  // namespace roadlens::server

#endif  // ROADLENS_TESTS_FUZZ_SEEDS_H_
