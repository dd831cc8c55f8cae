// The map's own objects, which stand where it puts them.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "map/sign_catalogue.h"
#include "render/actors/levels.h"
#include "render/town/painted_objects.h"
#include "render/town/roads.h"
#include "render/town/scenery.h"

namespace roadlens::render {
namespace {

// Points of a continuous object that share one model.
constexpr size_t kPathPiece = 24;

double Or(double size_m, double usual_m) {
  return size_m > 0 ? size_m : usual_m;
}

bool Mentions(const map::Object& object, const char* word) {
  return absl::StrContains(
      absl::AsciiStrToLower(object.type + " " + object.subtype + " " +
                            object.name),
      word);
}

// The half sizes of its box or cylinder.
Vec2 ExtentOf(const map::Object& object, double usual_m) {
  return {Or(object.length_m / 2, Or(object.radius_m, usual_m)),
          Or(object.width_m / 2, Or(object.radius_m, usual_m))};
}

// An upright prism.
struct Solid {
  Vec3 base_m;
  Polygon plan;  // About the base, with a negative area.
  double height_m;
};

std::vector<Solid> SolidsOf(const map::Object& object, double usual_height_m) {
  std::vector<Solid> solids;
  for (const map::Outline& outline : object.outlines) {
    if (outline.corners.size() < 3) continue;
    Solid solid{outline.corners.front().position_m, {}, 0};
    for (const map::Corner& corner : outline.corners) {
      solid.plan.push_back(corner.position_m - solid.base_m);
      solid.base_m.z = std::min(solid.base_m.z, corner.position_m.z);
      solid.height_m = std::max(solid.height_m, corner.height_m);
    }
    solid.height_m = Or(solid.height_m, Or(object.height_m, usual_height_m));
    if (SignedArea(solid.plan) > 0) std::ranges::reverse(solid.plan);
    solids.push_back(std::move(solid));
  }
  if (!solids.empty()) return solids;
  Solid solid{
      object.transform.location_m, {}, Or(object.height_m, usual_height_m)};
  if (object.radius_m > 0 && object.length_m == 0) {
    for (int i = 0; i < 12; ++i) {
      solid.plan.push_back(object.radius_m *
                           Vec2(std::cos(i * kPi / 6), -std::sin(i * kPi / 6)));
    }
  } else {
    solid.plan =
        Rectangle({0, 0}, Direction(ToPose(object.transform).rotation[0]),
                  ExtentOf(object, usual_height_m / 2));
  }
  return {solid};
}

void Claim(const Solid& solid, Scenery& scenery) {
  const Vec2 base_m(solid.base_m);
  for (const auto& [a, b, c] : Triangulate(solid.plan)) {
    scenery.solids.Add({base_m + solid.plan[a], base_m + solid.plan[b],
                        base_m + solid.plan[c]});
  }
}

void PlaceBuilding(const Solid& solid, Random& random, Scenery& scenery) {
  const double storeys_m = std::max(solid.height_m - kParapetM, 0.1);
  const int floors =
      std::max(static_cast<int>(std::lround(storeys_m / kFloorM)), 1);
  const BuildingPlan plan{
      .footprint = solid.plan,
      .walls = std::vector(solid.plan.size(), WallUse::kWindows),
      .facade = static_cast<Facade>(random.Below(kFacadeCount - (floors < 6))),
      .floors = floors,
      .floor_m = storeys_m / floors,
      .seed = random.Bits()};
  const Palette& palette = scenery.site().palette;
  scenery.AddBuilding(
      scenery.Defer([plan, &palette] { return MakeBuilding(plan, palette); }),
      plan.facade, {.position_m = solid.base_m}, Vec3(1), random);
  Claim(solid, scenery);
}

void PlacePrism(const Solid& solid, Tag tag, Scenery& scenery) {
  const Palette& palette = scenery.site().palette;
  const auto draw = [solid, tag, &palette](const Shapes& frame, int /*level*/) {
    const Shapes body =
        tag == Tag::kVegetation
            ? frame.With(palette.hedge)
            : frame.With(palette.concrete,
                         tag == Tag::kWall ? kWallGrey : kBarrierGrey);
    const Polygon& plan = solid.plan;
    const double top_m = solid.height_m;
    for (const auto& [a, b, c] : Triangulate(plan)) {
      for (const double z_m : {-0.1, top_m}) {
        body.Polygon({{plan[a], z_m}, {plan[b], z_m}, {plan[c], z_m}},
                     {0, 0, z_m});
      }
    }
    for (size_t i = 0; i < plan.size(); ++i) {
      const Vec2 next_m = plan[(i + 1) % plan.size()];
      body.Polygon(
          {{plan[i], -0.1}, {next_m, -0.1}, {next_m, top_m}, {plan[i], top_m}},
          {RightOf(next_m - plan[i]), 0});
    }
  };
  scenery.Add(scenery.Defer([draw] { return BuildLevels({0}, draw); }), tag,
              {.position_m = solid.base_m});
  Claim(solid, scenery);
}

Tag TagOf(const map::Object& object) {
  if (object.type == "tree" || object.type == "vegetation" ||
      Mentions(object, "hedge"))
    return Tag::kVegetation;
  if (object.type == "building") return Tag::kBuilding;
  if (object.type == "trafficisland") return Tag::kSidewalk;
  if (Mentions(object, "fence")) return Tag::kFence;
  if (Mentions(object, "rail") || Mentions(object, "jersey"))
    return Tag::kGuardRail;
  return Mentions(object, "barrier") || Mentions(object, "wall") ? Tag::kWall
                                                                 : Tag::kStatic;
}

// One cross section of a continuous object.
struct Rib {
  Vec3 base_m;
  Vec3 across_m;  // From its middle to its right side.
  double height_m;

  Vec3 At(double right, double up) const {
    return base_m + right * across_m +
           Vec3(0, 0, up > 0 ? up * height_m : -0.2);
  }
};

void DrawRibs(const Shapes& frame, const std::vector<Rib>& ribs, Tag tag,
              const Palette& palette) {
  const bool steel = (tag == Tag::kGuardRail || tag == Tag::kFence) &&
                     glm::length(ribs.front().across_m) < 0.2;
  const Shapes body = steel ? frame.With(palette.metal, Vec3f(0.35F))
                      : tag == Tag::kVegetation
                          ? frame.With(palette.hedge)
                          : frame.With(palette.concrete, kWallGrey);
  const double low = steel ? 0.55 : 0;
  for (size_t i = 1; i < ribs.size(); ++i) {
    const Rib& a = ribs[i - 1];
    const Rib& b = ribs[i];
    for (const double side : {-1, 1}) {
      body.Polygon(
          {a.At(side, low), b.At(side, low), b.At(side, 1), a.At(side, 1)},
          side * a.across_m);
    }
    body.Polygon({a.At(-1, 1), b.At(-1, 1), b.At(1, 1), a.At(1, 1)}, {0, 0, 1});
    if (steel) body.Tube(a.At(0, 0), a.At(0, 0.9), 0.05, 0.05, 3, false);
  }
  for (const auto& [end, inner] : {std::pair(ribs.front(), ribs[1]),
                                   std::pair(ribs.back(), ribs.end()[-2])}) {
    body.Polygon({end.At(-1, low), end.At(1, low), end.At(1, 1), end.At(-1, 1)},
                 end.base_m - inner.base_m);
  }
}

void PlacePath(const map::Object& object, Scenery& scenery) {
  const std::vector<map::Corner>& path = object.path;
  const Tag tag = TagOf(object);
  const Palette& palette = scenery.site().palette;
  for (size_t first = 0; first + 1 < path.size(); first += kPathPiece) {
    const Vec3 origin_m = path[first].position_m;
    std::vector<Rib> ribs;
    for (size_t i = first; i < std::min(first + kPathPiece + 1, path.size());
         ++i) {
      const Vec2 along =
          Direction(path[std::min(i + 1, path.size() - 1)].position_m -
                    path[i - (i > 0)].position_m);
      const double half_m = Or(object.path_widths_m[i], 0.1) / 2;
      ribs.push_back({path[i].position_m - origin_m,
                      {RightOf(along) * half_m, 0},
                      Or(path[i].height_m, 0.75)});
      const Polygon plan = Rectangle(path[i].position_m, along, {1, half_m});
      scenery.solids.Add(plan);
      scenery.barriers.Add(plan);
    }
    scenery.Add(scenery.Defer([ribs, tag, &palette] {
      return BuildLevels({0}, [&](const Shapes& frame, int /*level*/) {
        DrawRibs(frame, ribs, tag, palette);
      });
    }),
                tag, {.position_m = origin_m});
  }
}

void PlacePlant(const map::Object& object, Random& random, Scenery& scenery) {
  const double height_m = Or(object.height_m, object.type == "tree" ? 9 : 1.5);
  const Plant plant = height_m < 2.5 ? Plant::kBush : Plant::kLinden;
  const double up = height_m / SizeOf(plant).height_m;
  const double across = ExtentOf(object, 0).x / SizeOf(plant).radius_m;
  // A small radius is that of the trunk.
  scenery.AddPlant(plant, object.transform.location_m,
                   {across > up / 2 ? across : up, up}, random);
  scenery.solids.Add(Square(object.transform.location_m, 0.4));
}

void PlaceGantry(const map::Object& object, Scenery& scenery) {
  const Pose pose = ToPose(object.transform);
  const int axis = object.width_m >= object.length_m;
  const double span_m = Or(std::max(object.width_m, object.length_m), 10);
  const double height_m = Or(object.height_m, 6.5);
  for (const double side : {-0.5, 0.5}) {
    scenery.Add(
        Fixture::kPost, Tag::kPole,
        {.position_m = pose.position_m + side * span_m * pose.rotation[axis]},
        {0.4, 0.4, height_m});
  }
  Vec3 beam_m(0.4, 0.4, 0.6);
  beam_m[axis] = span_m;
  scenery.Add(Fixture::kBlock, Tag::kPole,
              {pose.rotation, pose * Vec3(0, 0, height_m - 0.6)}, beam_m);
}

void PlaceObject(const map::Object& object, Random random, Scenery& scenery) {
  const Pose pose = ToPose(object.transform);
  if (!object.path.empty()) {
    PlacePath(object, scenery);
  } else if (object.type == "building") {
    for (const Solid& solid : SolidsOf(object, 9))
      PlaceBuilding(solid, random, scenery);
  } else if (object.type == "tree" ||
             (object.type == "vegetation" && object.outlines.empty())) {
    PlacePlant(object, random, scenery);
  } else if (Mentions(object, "streetlamp")) {
    const Vec2 ahead = Direction(pose.rotation[0]);
    scenery.AddStreetLamp(
        UprightPose(pose.position_m, object.t_m > 0 ? ahead : -ahead),
        Or(object.height_m, kLampHeadM.z) / kLampHeadM.z);
  } else if (object.type == "pole" || Mentions(object, "signpost")) {
    scenery.Add(Fixture::kPost, Tag::kPole, pose,
                {2.0 * ExtentOf(object, 0.04), Or(object.height_m, 2.5)});
    scenery.solids.Add(Square(pose.position_m, 0.3));
  } else if (object.type == "gantry") {
    PlaceGantry(object, scenery);
  } else if (object.type == "car" || object.type == "van") {
    scenery.AddParked(pose, random.Bits());
  } else {
    const Tag tag = TagOf(object);
    // Without a size, only a type says that there is something to see.
    const double usual_m = tag == Tag::kSidewalk ? 0.15
                           : tag == Tag::kStatic ? 0
                                                 : 1;
    for (const Solid& solid : SolidsOf(object, usual_m)) {
      if (solid.height_m > 0.05) PlacePrism(solid, tag, scenery);
    }
  }
}

// Keeps generated things away from signals and off the mounds of tunnels.
void ReserveRoom(Scenery& scenery) {
  const Site& site = scenery.site();
  for (const map::Signal& signal : site.map.signals()) {
    if (signal.kind >= map::SignalKind::kPaintedStop) continue;
    scenery.solids.Add(Square(signal.foot_m, 0.5));
    scenery.sightlines.Add(Square(signal.foot_m, 3));
  }
  for (const Span& span : site.layout.spans) {
    if (!span.in_tunnel) continue;
    for (const Side side : kSides) {
      scenery.solids.Add(
          Border{site.layout.StretchOf(span).OuterBand(side), side}.Strip(
              span.stations.front(), span.stations.back(), 0, 9));
    }
  }
}

}  // namespace

void PlaceMapObjects(Scenery& scenery) {
  ReserveRoom(scenery);
  const std::vector<map::Object>& objects = scenery.site().map.objects();
  for (size_t i = 0; i < objects.size(); ++i) {
    // Speed_N objects are drawn as signals.
    if (IsPaint(objects[i]) || map::SpeedInName(objects[i].name)) continue;
    PlaceObject(objects[i], scenery.RandomFor('o', i), scenery);
  }
}

}  // namespace roadlens::render
