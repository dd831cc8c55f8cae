#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"
#include "core/check.h"
#include "map/handles.h"
#include "map/read_parts.h"
#include "map/surface.h"

namespace roadlens::map {
namespace {

constexpr double kPathStepM = 2;
constexpr double kMarkingWidthM = 0.12;
constexpr double kMinPeriodM = 0.01;
// Corners nearer than this are the same corner.
constexpr double kSameCornerM = 1e-6;

// Where one instance stands and how large it is.
struct Placement {
  double s_m = 0;
  double t_m = 0;
  double z_offset_m = 0;
  double length_m = 0;
  double width_m = 0;
  double height_m = 0;
  double radius_m = 0;
};

// A <repeat> gives each of these at its start and at its end.
struct RepeatField {
  double Placement::*value;
  const char* start;
  const char* end;
};
constexpr RepeatField kRepeatFields[] = {
    {&Placement::t_m, "tStart", "tEnd"},
    {&Placement::z_offset_m, "zOffsetStart", "zOffsetEnd"},
    {&Placement::length_m, "lengthStart", "lengthEnd"},
    {&Placement::width_m, "widthStart", "widthEnd"},
    {&Placement::height_m, "heightStart", "heightEnd"},
    {&Placement::radius_m, "radiusStart", "radiusEnd"}};

Placement Blend(const Placement& first, const Placement& last, double part) {
  Placement placement = {.s_m = std::lerp(first.s_m, last.s_m, part)};
  for (const RepeatField& field : kRepeatFields) {
    placement.*field.value =
        std::lerp(first.*field.value, last.*field.value, part);
  }
  return placement;
}

// Reads all the instances of one <object>.
class ObjectReader {
 public:
  ObjectReader(Source& source, Node node, int road, Network& network,
               Handles& handles)
      : source_(source),
        node_(node),
        road_index_(road),
        road_(network.roads[road]),
        objects_(network.objects),
        handles_(handles) {}

  void Read();

 private:
  using CornerIds = absl::flat_hash_map<absl::string_view, Vec3>;

  Vec3 RoadPoint(double s_m, double t_m, double up_m);
  Object* AddInstance(const Placement& at);
  void AddOutlinedInstance(const Placement& at);
  void ReadRepeat(Node node);
  void ReadOutline(Node node, const Placement& at, Object& object,
                   CornerIds& ids);
  void ReadMarking(Node node, const CornerIds& ids, Object& object);

  Source& source_;
  const Node node_;
  const int road_index_;
  const Road& road_;
  std::vector<Object>& objects_;
  Handles& handles_;
  Placement own_;
  uint64_t steps_ = 0;  // For each instance.
};

// The corners of the object's box: front left, then clockwise seen from above.
std::vector<Corner> BoxCorners(const Object& object) {
  const Pose pose = ToPose(object.transform);
  std::vector<Corner> corners;
  for (const Vec2& sign :
       {Vec2(1, -1), Vec2(1, 1), Vec2(-1, 1), Vec2(-1, -1)}) {
    const Vec2 local_m = sign * Vec2(object.length_m, object.width_m) / 2.0;
    corners.push_back({pose * Vec3(local_m, 0), object.height_m});
  }
  return corners;
}

// Past the road's ends, it goes straight on.
Vec3 ObjectReader::RoadPoint(double s_m, double t_m, double up_m) {
  if (!source_.PayForFrame(road_, s_m)) return {};
  const CrossSection across(road_, s_m);
  return across.RoadPoint(t_m) + (s_m - across.s_m()) * across.forward() +
         Vec3(0, 0, up_m);
}

Object* ObjectReader::AddInstance(const Placement& at) {
  if (!source_.Record() || !source_.Steps(steps_)) return nullptr;
  const std::string id(source_.Id(node_, "id"));
  const Vec3 forward = CrossSection(road_, at.s_m).forward();
  const double yaw_rad =
      std::atan2(forward.y, forward.x) - source_.Distance(node_, "hdg", 0);
  // OpenDRIVE's positive pitch lowers the nose.
  return &objects_.emplace_back(
      Object{.handle = handles_.Take(id),
             .id = id,
             .name = String(node_, "name"),
             .type = Lower(node_, "type"),
             .subtype = String(node_, "subtype"),
             .road = road_index_,
             .s_m = at.s_m,
             .t_m = at.t_m,
             .transform = {RoadPoint(at.s_m, at.t_m, at.z_offset_m),
                           -RadToDeg(source_.Distance(node_, "pitch", 0)),
                           std::remainder(RadToDeg(yaw_rad), 360),
                           RadToDeg(source_.Distance(node_, "roll", 0))},
             .length_m = at.length_m,
             .width_m = at.width_m,
             .height_m = at.height_m,
             .radius_m = at.radius_m});
}

void ObjectReader::ReadOutline(Node node, const Placement& at, Object& object,
                               CornerIds& ids) {
  Outline outline = {.closed = node.attribute("closed").as_bool(true)};
  const Pose pose = ToPose(object.transform);
  for (const Node corner : node.children()) {
    const absl::string_view kind = corner.name();
    if (kind != "cornerLocal" && kind != "cornerRoad") continue;
    if (!source_.Record()) return;
    const auto read = [&](const char* field) {
      return source_.Distance(corner, field);
    };
    // Corners in road coordinates move with each repeat.
    const Vec3 point_m =
        kind == "cornerLocal"
            ? pose * Vec3{read("u"), -read("v"), read("z")}
            : RoadPoint(read("s") + at.s_m - own_.s_m,
                        read("t") + at.t_m - own_.t_m, read("dz"));
    outline.corners.push_back({point_m, source_.Distance(corner, "height", 0)});
    ids[Text(corner, "id")] = point_m;
  }
  std::vector<Corner>& corners = outline.corners;
  if (corners.size() > 2 &&
      glm::distance(corners[0].position_m, corners.back().position_m) <
          kSameCornerM) {
    corners.pop_back();
    outline.closed = true;
  } else if (!node.attribute("closed") && object.type == "-1") {
    // RoadRunner repeats the first corner of whatever is closed.
    outline.closed = false;
  }
  if (corners.size() > 1) object.outlines.push_back(std::move(outline));
}

void ObjectReader::ReadMarking(Node node, const CornerIds& ids,
                               Object& object) {
  if (!source_.Record()) return;
  ObjectMarking marking = {
      .width_m = source_.Distance(node, "width", kMarkingWidthM),
      .dash_m = source_.Distance(node, "lineLength"),
      .gap_m = source_.Distance(node, "spaceLength"),
      .color = ReadColor(node, MarkColor::kWhite)};
  if (marking.gap_m < kMinPeriodM || marking.dash_m <= 0) marking.gap_m = 0;
  for (const Node reference : node.children("cornerReference")) {
    const auto corner = ids.find(Text(reference, "id"));
    if (corner != ids.end()) marking.points_m.push_back(corner->second);
  }
  constexpr absl::string_view kSides[] = {"front", "right", "rear", "left"};
  const size_t side = std::ranges::find(kSides, Lower(node, "side")) - kSides;
  if (marking.points_m.empty() && side < std::size(kSides)) {
    const std::vector<Corner> box = BoxCorners(object);
    marking.points_m = {box[side].position_m, box[(side + 1) % 4].position_m};
  }
  if (marking.points_m.size() > 1)
    object.markings.push_back(std::move(marking));
}

void ObjectReader::AddOutlinedInstance(const Placement& at) {
  Object* object = AddInstance(at);
  if (object == nullptr) return;
  CornerIds ids;
  for (const Node parent : {node_, node_.child("outlines")}) {
    for (const Node outline : parent.children("outline")) {
      ReadOutline(outline, at, *object, ids);
    }
  }
  if (object->type == "crosswalk" && object->outlines.empty()) {
    object->outlines.push_back({BoxCorners(*object)});
  }
  for (const Node marking : node_.child("markings").children("marking")) {
    ReadMarking(marking, ids, *object);
  }
}

void ObjectReader::ReadRepeat(Node node) {
  Placement first = {.s_m = source_.RoadS(node, road_)};
  Placement last = {
      .s_m = std::max(first.s_m, source_.Distance(node, "s") +
                                     source_.Distance(node, "length"))};
  for (const RepeatField& field : kRepeatFields) {
    first.*field.value = source_.Distance(node, field.start, own_.*field.value);
    last.*field.value = source_.Distance(node, field.end, first.*field.value);
  }
  const double spacing_m = source_.Distance(node, "distance");
  if (spacing_m < 0) source_.Refuse(node, "distance", "0 or more");
  const double span_m = last.s_m - first.s_m;
  const double on_road_m = std::min(last.s_m, road_.length_m) - first.s_m;
  const auto at = [&](double along_m) {
    return Blend(first, last, span_m > 0 ? along_m / span_m : 0);
  };
  const double gaps = spacing_m > 0
                          ? std::floor((on_road_m + kRoundingM) / spacing_m)
                          : std::max(1.0, std::ceil(on_road_m / kPathStepM));
  const auto count = static_cast<uint64_t>(std::clamp(gaps + 1, 1.0, 1e15));
  // Paid for at once, so that a huge count is refused before any is made.
  if (!source_.Record(count)) return;
  if (spacing_m > 0) {
    for (uint64_t i = 0; i < count && source_.ok(); ++i) {
      AddOutlinedInstance(at(static_cast<double>(i) * spacing_m));
    }
  } else if (Object* object = AddInstance(first)) {
    for (uint64_t i = 0; i < count; ++i) {
      const Placement here = at(on_road_m * static_cast<double>(i) / gaps);
      object->path.push_back(
          {RoadPoint(here.s_m, here.t_m, here.z_offset_m), here.height_m});
      object->path_widths_m.push_back(
          std::max(here.width_m, 2 * here.radius_m));
    }
  }
}

void ObjectReader::Read() {
  steps_ = SizeInSteps(node_);
  own_ = {source_.RoadS(node_, road_),
          source_.Distance(node_, "t"),
          source_.Distance(node_, "zOffset", 0),
          source_.Distance(node_, "length", 0),
          source_.Distance(node_, "width", 0),
          source_.Distance(node_, "height", 0),
          source_.Distance(node_, "radius", 0)};
  const size_t first = objects_.size();
  if (!node_.child("repeat")) AddOutlinedInstance(own_);
  for (const Node repeat : node_.children("repeat")) ReadRepeat(repeat);
  if (first < objects_.size() && objects_[first].handle != objects_[first].id) {
    source_.NoteRepair(absl::StrFormat("object id %s is repeated; kept as %s",
                                       Quoted(objects_[first].id),
                                       Quoted(objects_[first].handle)));
  }
}

}  // namespace

void ReadObjects(Source& source, const Elements& elements, Network& network) {
  Handles handles;
  for (size_t i = 0; i < elements.roads.size(); ++i) {
    for (const Node node : elements.roads[i].objects.children("object")) {
      source.EnterRoad(network.roads[i].id);
      if (!source.ok()) return;
      ObjectReader(source, node, static_cast<int>(i), network, handles).Read();
    }
  }
  source.EnterRoad("");
}

}  // namespace roadlens::map
