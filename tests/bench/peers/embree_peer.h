#ifndef ROADLENS_TESTS_BENCH_PEERS_EMBREE_PEER_H_
#define ROADLENS_TESTS_BENCH_PEERS_EMBREE_PEER_H_

#include <memory>

#include "tests/bench/peers/soup.h"

namespace roadlens::bench {

// Ray-traces a perspective soup, which must outlive it.
class EmbreePeer {
 public:
  enum class Aim {
    kSpeed,   // The best tree that Embree can build.
    kOracle,  // Watertight, and quick to build.
  };

  // Builds the tree. Back faces are dropped here, so that they cost no time.
  EmbreePeer(const Soup& soup, Aim aim);
  ~EmbreePeer();

  // Finds the depth and triangle at each pixel centre, on the current threads.
  void Draw();
  Labels Read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_PEERS_EMBREE_PEER_H_
