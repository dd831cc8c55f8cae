#ifndef ROADLENS_TESTS_RENDER_TOWN_SURVEY_H_
#define ROADLENS_TESTS_RENDER_TOWN_SURVEY_H_

// Builds towns from OpenDRIVE text and looks at them through the renderer.

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "map/map.h"
#include "render/sensor/capture.h"
#include "render/town/town.h"

namespace roadlens::render {

// A road that starts at OpenDRIVE's (x, y). Its lanes are 3.5 m wide, one each
// way, unless `right` and `left` say otherwise.
struct TestRoad {
  std::string id = "1";
  double length_m = 200;
  Vec2 start_m;
  double heading_rad = 0;
  std::string shape = "<line/>";
  std::string right = Lane(-1, "driving", 3.5);
  std::string left = Lane(1, "driving", 3.5);
  std::string center_marks;
  std::string records;  // Links, types, profiles and objects.
  std::string junction = "-1";

  static std::string Lane(int id, const std::string& type, double width_m);
};

std::string OpenDrive(const std::vector<TestRoad>& roads);

// Small textures, which are quick to make.
inline const TownSettings kQuick = {.texture_size = 64};
inline const TownSettings kBare = {.texture_size = 64,
                                   .building_density = 0,
                                   .tree_density = 0,
                                   .prop_density = 0,
                                   .lamp_spacing_m = 0};

// Why a town cannot be built, or OK.
absl::Status TryBuilding(const std::string& xodr, const TownSettings& settings);

struct Labels {
  std::vector<uint8_t> tags;
  std::vector<float> depth_m;
  std::vector<uint32_t> ids;

  int Count(Tag tag) const;
  bool operator==(const Labels&) const = default;
};

struct Sight {
  Tag tag;
  Vec3 point_m;
  uint32_t id;
};

// Throws if the map or the town is refused.
class Survey {
 public:
  Survey(const std::string& xodr, const TownSettings& settings);

  const map::Map& map() const { return *map_; }
  const Scene& town() const { return stage_.town(); }
  int CountInstances(Tag tag) const;

  Labels View(const Transform& from, int size = 128,
              double focal_px = 64) const;
  // What one ray meets, at the finest level of detail.
  Sight Look(const Vec3& from_m, double yaw_deg, double pitch_deg = 0) const;
  Sight LookDown(const Vec3& from_m) const { return Look(from_m, 0, -90); }

 private:
  std::shared_ptr<const map::Map> map_;
  Stage stage_;
  Snapshot snapshot_;
  Frame frame_{stage_, snapshot_};
};

}  // namespace roadlens::render

#endif  // ROADLENS_TESTS_RENDER_TOWN_SURVEY_H_
