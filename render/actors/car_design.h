#ifndef ROADLENS_RENDER_ACTORS_CAR_DESIGN_H_
#define ROADLENS_RENDER_ACTORS_CAR_DESIGN_H_

#include <optional>
#include <vector>

#include "core/snapshot.h"
#include "render/actors/shell.h"

namespace roadlens::render {

// The classes before this one have four wheels or more, and a CarDesign.
inline constexpr int kCarClasses = static_cast<int>(ActorClass::kMotorcycle);

// (y, z) on the right half of an end: inner bottom, outer bottom, outer top and
// inner top.
using Quad = std::vector<Vec2>;

// The measurements of a car, van, truck or bus. The ground is at z = 0.
struct CarDesign {
  ActorClass actor_class;
  Shell body;
  Shell cabin;
  std::optional<Shell> cargo;

  std::vector<double> axles_m;
  double wheel_radius_m = 0;
  double rim_share = 0.68;  // Of the wheel's radius.
  bool cladding = false;    // Black plastic sills, arches and bumpers.

  double glass_top = 0.87;  // As a height of the cabin's wall.
  Vec2 glass_rear_m;        // Where side glass ends: x at its bottom and top.
  std::vector<double> pillars_m;
  std::vector<double> door_seams_m;  // From front to rear.
  Vec3 mirror_extent_m{0.05, 0.1, 0.06};

  Quad head_lamp_m;
  Quad tail_lamp_m;
  Quad grille_m;
  double front_plate_m = 0;  // Heights of their middles.
  double rear_plate_m = 0;

  const Shell& tail() const { return cargo ? *cargo : body; }
  double height_m() const;
};

CarDesign DesignCar(ActorClass actor_class);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_CAR_DESIGN_H_
