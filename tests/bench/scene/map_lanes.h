#ifndef ROADLENS_TESTS_BENCH_SCENE_MAP_LANES_H_
#define ROADLENS_TESTS_BENCH_SCENE_MAP_LANES_H_

#include "client/cpp/traffic/lanes.h"
#include "map/map.h"

namespace roadlens::bench {

// Lets the client's traffic run on a map in this process, which must outlive
// it.
class MapLanes : public traffic::Lanes {
 public:
  explicit MapLanes(const map::Map& map) : map_(map) {}

  traffic::LaneAnswers Nearest(std::span<const traffic::Point> points_m,
                               uint32_t types) override;
  traffic::LaneAnswers Step(std::span<const traffic::LanePoint> from,
                            double distance_m) override;

  // Each light's id is its index in Map::signals().
  traffic::Network Network() const;

 private:
  traffic::LaneId ToLaneId(const map::LaneRef& lane) const;
  traffic::LanePoint ToLanePoint(const map::Waypoint& waypoint) const;

  const map::Map& map_;
};

}  // namespace roadlens::bench

#endif  // ROADLENS_TESTS_BENCH_SCENE_MAP_LANES_H_
