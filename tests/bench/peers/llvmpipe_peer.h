#ifndef ROADLENS_TESTS_BENCH_PEERS_LLVMPIPE_PEER_H_
#define ROADLENS_TESTS_BENCH_PEERS_LLVMPIPE_PEER_H_

#include <memory>

#include "tests/bench/peers/soup.h"

namespace roadlens::bench {

// Draws soups with Mesa's llvmpipe through OSMesa. Only one may exist at a
// time, on one thread, and a process keeps the number of threads of its first.
// Soups must outlive their use. Failures of the driver throw
// std::runtime_error.
class LlvmpipePeer {
 public:
  LlvmpipePeer(int width, int height, int threads);
  ~LlvmpipePeer();

  // Makes a soup and its textures resident: the camera's if it is perspective,
  // and otherwise the sun's.
  void Upload(const Soup& soup);

  // Depth and a flat colour that holds the tag.
  void DrawVisibility();
  Labels ReadLabels() const;

  // The sun's depth map.
  void DrawShadows();
  // Mipmapped albedo under a Lambert sun with those shadows, read back as RGBA.
  void DrawColor();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The sun's view of a 2048 x 2048 shadow map of the ground before `camera`.
render::View SunView(const render::View& camera);

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_PEERS_LLVMPIPE_PEER_H_
