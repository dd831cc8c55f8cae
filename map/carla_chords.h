#ifndef ROADLENS_MAP_CARLA_CHORDS_H_
#define ROADLENS_MAP_CARLA_CHORDS_H_

#include <optional>
#include <vector>

#include "map/box_tree.h"
#include "map/chord.h"
#include "map/network.h"
#include "map/waypoint.h"

namespace roadlens::map {

// The waypoint as CARLA computes it. `position` must be on a lane.
Waypoint CarlaPose(const Network& network, const LanePosition& position);

// The chords that CARLA cuts lanes into, and its query on them. The network
// must outlive it.
class CarlaChords {
 public:
  // Takes time in proportion to the length of the lanes.
  explicit CarlaChords(const Network& network);

  std::optional<Waypoint> Find(const Vec3& point_m, LaneMask lane_types,
                               bool project_to_road) const;

 private:
  struct Entry {
    Chord chord;  // In the direction of travel.
    LaneRef lane;
    double from_s_m;
    double to_s_m;
  };

  void AddLane(LaneRef ref, bool straight);

  const Network& network_;
  std::vector<Entry> entries_;
  BoxTree tree_;
};

}  // namespace roadlens::map

#endif  // ROADLENS_MAP_CARLA_CHORDS_H_
