#include "tests/render/town/survey.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "render/lens/pinhole_lens.h"

namespace roadlens::render {

std::string TestRoad::Lane(int id, const std::string& type, double width_m) {
  return absl::StrFormat(
      R"(<lane id="%d" type="%s"><width sOffset="0" a="%f" b="0" c="0" d="0"/>
         </lane>)",
      id, type, width_m);
}

std::string OpenDrive(const std::vector<TestRoad>& roads) {
  std::string xodr = R"(<OpenDRIVE><header revMajor="1" revMinor="6"/>)";
  std::set<std::string> junctions;
  for (const TestRoad& road : roads) {
    absl::StrAppendFormat(&xodr,
                          R"(<road id="%s" length="%f" junction="%s"><planView>
             <geometry s="0" x="%f" y="%f" hdg="%.12f" length="%f">%s</geometry>
           </planView>%s<lanes><laneSection s="0"><left>%s</left>
             <center><lane id="0" type="none">%s</lane></center>
             <right>%s</right></laneSection></lanes></road>)",
                          road.id, road.length_m, road.junction, road.start_m.x,
                          road.start_m.y, road.heading_rad, road.length_m,
                          road.shape, road.records, road.left,
                          road.center_marks, road.right);
    if (road.junction != "-1") junctions.insert(road.junction);
  }
  for (const std::string& id : junctions) {
    absl::StrAppendFormat(&xodr, R"(<junction id="%s"/>)", id);
  }
  return xodr + "</OpenDRIVE>";
}

absl::Status TryBuilding(const std::string& xodr,
                         const TownSettings& settings) {
  return BuildTown(*map::Map::Load(xodr).value(), settings).status();
}

int Labels::Count(Tag tag) const {
  return static_cast<int>(std::ranges::count(tags, static_cast<uint8_t>(tag)));
}

Survey::Survey(const std::string& xodr, const TownSettings& settings)
    : map_(map::Map::Load(xodr).value()),
      stage_(BuildTown(*map_, settings).value()) {}

int Survey::CountInstances(Tag tag) const {
  return static_cast<int>(
      std::ranges::count(town().instances(), tag, &Instance::tag));
}

Labels Survey::View(const Transform& from, int size, double focal_px) const {
  const auto pixels = static_cast<size_t>(size) * size;
  Labels labels{std::vector<uint8_t>(pixels), std::vector<float>(pixels),
                std::vector<uint32_t>(pixels)};
  frame_.Render({.pose = ToPose(from),
                 .previous_pose = ToPose(from),
                 .lens = MakePinholeLens(
                     {size, size, focal_px, focal_px, size / 2.0, size / 2.0})},
                {.tags = labels.tags,
                 .depth_m = labels.depth_m,
                 .instances = labels.ids});
  return labels;
}

Sight Survey::Look(const Vec3& from_m, double yaw_deg, double pitch_deg) const {
  const Transform from{from_m, pitch_deg, yaw_deg};
  const Labels pixel = View(from, 1, 2000);
  return {static_cast<Tag>(pixel.tags[0]),
          ToPose(from) * Vec3(pixel.depth_m[0], 0, 0), pixel.ids[0]};
}

}  // namespace roadlens::render
