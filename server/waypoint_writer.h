#ifndef ROADLENS_SERVER_WAYPOINT_WRITER_H_
#define ROADLENS_SERVER_WAYPOINT_WRITER_H_

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "map/map.h"
#include "roadlens/v1/lanes.pb.h"
#include "server/limits.h"

namespace roadlens::server {

// Appends rows to a Waypoints message. `source` is the index of a row's point
// or position in the request.
class WaypointWriter {
 public:
  WaypointWriter(const map::Map& map, v1::Waypoints& out)
      : map_(map), out_(out), positions_(*out.mutable_positions()) {}

  void Add(int source, const map::Waypoint& waypoint);
  void AddNotFound(int source);

  int rows() const { return out_.source_size(); }

 private:
  const map::Map& map_;
  v1::Waypoints& out_;
  v1::LanePositions& positions_;
  // From an index in the map to one in the message's list of ids.
  absl::flat_hash_map<int, int> roads_;
  absl::flat_hash_map<int, int> junctions_;
};

// Appends certified results to a response.
class MatchWriter {
 public:
  MatchWriter(const map::Map& map, map::QueryMode mode, const Limit& max_rows,
              v1::CertifiedWaypointResponse& out)
      : others_are_ties_(mode != map::QueryMode::kContaining),
        max_rows_(max_rows),
        out_(out),
        rows_(map, *out.mutable_waypoints()),
        ties_(map, *out.mutable_ties()) {}

  // LIMIT_EXCEEDED once there are more rows than `max_rows`.
  absl::Status Add(int source, const map::CertifiedResult& result);
  void Finish();

 private:
  void AddMatch(int source, const map::LaneMatch& match);
  void AddDistances(const map::LaneMatch& match);

  const bool others_are_ties_;
  const Limit max_rows_;
  v1::CertifiedWaypointResponse& out_;
  WaypointWriter rows_;
  WaypointWriter ties_;
  map::QueryWork total_;
  map::QueryWork peak_;
};

void WriteError(int source, const absl::Status& status, v1::PointError& out);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_WAYPOINT_WRITER_H_
