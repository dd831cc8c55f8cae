#include "render/actors/car_design.h"

#include <algorithm>

namespace roadlens::render {
namespace {

// A tucked-in sill, a bumper, a hollow in the doors and a shoulder.
std::vector<ShellRow> CarBodyRows() {
  return {{0, 0.05, 0.06, 0.11},          {0.1, 0.015, 0.005, 0.03, 1},
          {0.3, 0.022, 0.005, 0, 0},      {0.46, 0.01, 0, 0.005, 2},
          {0.53, 0.004, 0.015, 0.04, 0},  {0.76, 0, 0.035, 0.045},
          {0.91, 0.025, 0.075, 0.055, 1}, {1, 0.07, 0.16, 0.1}};
}

// Upright walls under an edge rounded by `edge_m`, which is `edge` of their
// height.
std::vector<ShellRow> SlabRows(double edge_m, double edge) {
  return {{0, 0, 0, 0}, {1 - edge, 0, 0, 0, 2}, {1, edge_m, edge_m, edge_m}};
}

struct CabinLines {
  double rear_m;
  double front_m;
  // How far the walls have leant in at the roof.
  double side_lean_m;
  double front_lean_m;
  double rear_lean_m;
  Profile roof_m;
  double front_corner_m = 0.55;
};

Shell CabinOn(const Shell& body, const CabinLines& lines) {
  // Hides the sliver of lid that would sparkle along a flush side.
  constexpr double kOverlapM = 0.005;
  Shell cabin{
      .rear_m = lines.rear_m,
      .front_m = lines.front_m,
      .half_width_m = body.half_width_m - body.rows.back().side_m + kOverlapM,
      .rear_corner_m = 0.85 * body.rear_corner_m,
      .front_corner_m = lines.front_corner_m,
      .squareness = body.squareness,
      .bottom_m = body.top_m,
      .top_m = lines.roof_m,
      .crown_m = 0.05};
  // Sunk a little, so that no level of detail shows a gap.
  for (Vec2& point : cabin.bottom_m) point.y -= 0.025;
  const auto row = [&](double height, double side, double end, int last_level) {
    cabin.rows.push_back({height, side * lines.side_lean_m,
                          end * lines.front_lean_m, end * lines.rear_lean_m,
                          last_level});
  };
  row(0, 0, 0, 3);
  row(0.45, 0.27, 0.38, 1);
  row(0.87, 0.66, 0.81, 2);
  row(0.95, 0.8, 0.91, 0);
  row(1, 1, 1, 3);
  return cabin;
}

Quad Upright(double inner_m, double outer_m, double bottom_m, double top_m) {
  return {{inner_m, bottom_m},
          {outer_m, bottom_m},
          {outer_m, top_m},
          {inner_m, top_m}};
}

CarDesign Sedan() {
  const Shell body{
      .rear_m = -2.35,
      .front_m = 2.35,
      .half_width_m = 0.9,
      .rear_corner_m = 0.58,
      .front_corner_m = 0.68,
      .bottom_m = {{-2.35, 0.31}, {-1.7, 0.25}, {-1, 0.18}, {2.35, 0.19}},
      .top_m = {{-2.35, 1.01},
                {-1.6, 1.02},
                {0, 0.96},
                {1, 0.93},
                {1.6, 0.88},
                {2, 0.81},
                {2.25, 0.74}},
      .crown_m = 0.06,
      .rows = CarBodyRows()};
  return {
      .actor_class = ActorClass::kSedan,
      .body = body,
      .cabin = CabinOn(
          body, {-1.9,
                 1.25,
                 0.24,
                 0.95,
                 0.8,
                 {{-1.15, 1.35}, {-0.7, 1.395}, {-0.2, 1.405}, {0.35, 1.37}}}),
      .axles_m = {1.43, -1.35},
      .wheel_radius_m = 0.33,
      .glass_rear_m = {-1.48, -0.92},
      .pillars_m = {-0.2, -1.05},
      .door_seams_m = {0.93, -0.18, -1.14},
      .head_lamp_m = {{0.44, 0.59}, {0.85, 0.64}, {0.85, 0.78}, {0.4, 0.705}},
      .tail_lamp_m = {{0.4, 0.78}, {0.865, 0.75}, {0.855, 0.93}, {0.36, 0.91}},
      .grille_m = {{0, 0.53}, {0.33, 0.53}, {0.39, 0.69}, {0, 0.69}},
      .front_plate_m = 0.43,
      .rear_plate_m = 0.77};
}

CarDesign Hatchback() {
  const Shell body{.rear_m = -2,
                   .front_m = 2,
                   .half_width_m = 0.87,
                   .rear_corner_m = 0.45,
                   .front_corner_m = 0.62,
                   .bottom_m = {{-2, 0.29}, {-0.9, 0.18}, {2, 0.19}},
                   .top_m = {{-2, 1.03},
                             {-1.3, 1.03},
                             {0.9, 0.94},
                             {1.4, 0.89},
                             {1.7, 0.83},
                             {1.9, 0.76}},
                   .crown_m = 0.055,
                   .rows = CarBodyRows()};
  return {
      .actor_class = ActorClass::kHatchback,
      .body = body,
      .cabin = CabinOn(
          body, {-1.9,
                 1.25,
                 0.22,
                 0.92,
                 0.42,
                 {{-1.5, 1.4}, {-0.8, 1.45}, {-0.15, 1.455}, {0.4, 1.41}}}),
      .axles_m = {1.22, -1.3},
      .wheel_radius_m = 0.31,
      .glass_rear_m = {-1.42, -1.15},
      .pillars_m = {-0.2, -1.05},
      .door_seams_m = {0.8, -0.2, -1.08},
      .head_lamp_m = {{0.42, 0.61}, {0.82, 0.66}, {0.81, 0.83}, {0.42, 0.73}},
      .tail_lamp_m = {{0.5, 0.8}, {0.84, 0.76}, {0.82, 0.98}, {0.46, 0.95}},
      .grille_m = {{0, 0.59}, {0.34, 0.59}, {0.4, 0.7}, {0, 0.7}},
      .front_plate_m = 0.46,
      .rear_plate_m = 0.53};
}

// A crossover: a falling bonnet and roof, and a raked tail.
CarDesign Suv() {
  const Shell body{
      .rear_m = -2.35,
      .front_m = 2.35,
      .half_width_m = 0.95,
      .rear_corner_m = 0.55,
      .front_corner_m = 0.72,
      .bottom_m = {{-2.35, 0.36}, {-1, 0.23}, {1.5, 0.23}, {2.35, 0.25}},
      .top_m = {{-2.35, 1.2},
                {-1.4, 1.19},
                {1, 1.08},
                {1.6, 1.02},
                {2, 0.94},
                {2.25, 0.86}},
      .crown_m = 0.06,
      .rows = CarBodyRows()};
  return {.actor_class = ActorClass::kSuv,
          .body = body,
          .cabin = CabinOn(
              body, {-2.22,
                     1.42,
                     0.25,
                     1.05,
                     0.62,
                     {{-1.65, 1.6}, {-0.9, 1.68}, {-0.15, 1.7}, {0.42, 1.65}}}),
          .axles_m = {1.42, -1.38},
          .wheel_radius_m = 0.36,
          .cladding = true,
          .glass_rear_m = {-1.72, -1.3},
          .pillars_m = {-0.17, -1.15},
          .door_seams_m = {0.9, -0.17, -1.15},
          .head_lamp_m = {{0.46, 0.7}, {0.9, 0.76}, {0.89, 0.92}, {0.44, 0.82}},
          .tail_lamp_m = {{0.5, 0.95}, {0.92, 0.91}, {0.91, 1.12}, {0.45, 1.1}},
          .grille_m = {{0, 0.65}, {0.35, 0.65}, {0.42, 0.8}, {0, 0.8}},
          .front_plate_m = 0.53,
          .rear_plate_m = 0.88};
}

CarDesign Van() {
  const Shell body{.rear_m = -2.65,
                   .front_m = 2.65,
                   .half_width_m = 0.98,
                   .rear_corner_m = 0.25,
                   .front_corner_m = 0.6,
                   .squareness = 4.2,
                   .bottom_m = {{-2.65, 0.36}, {-1, 0.27}, {2.65, 0.27}},
                   .top_m = {{1.3, 1.26}, {1.9, 1.22}, {2.3, 1.11}, {2.55, 1}},
                   .crown_m = 0.05,
                   .rows = {{0, 0.03, 0.05, 0},
                            {0.12, 0.005, 0, 0, 1},
                            {0.4, 0, 0, 0, 2},
                            {0.46, 0, 0.02, 0.03, 0},
                            {0.85, 0.005, 0.07, 0.03, 2},
                            {1, 0.025, 0.16, 0.03}}};
  return {
      .actor_class = ActorClass::kVan,
      .body = body,
      .cabin = CabinOn(body, {-2.628,
                              2.05,
                              0.18,
                              1.05,
                              0.1,
                              {{-2.6, 2.2}, {0.4, 2.2}, {1.05, 2.1}}}),
      .axles_m = {1.72, -1.55},
      .wheel_radius_m = 0.355,
      .rim_share = 0.6,
      .cladding = true,
      .glass_top = 0.76,
      .glass_rear_m = {0.3, 0.34},

      .door_seams_m = {1.3, 0.25, -1},
      .mirror_extent_m = {0.05, 0.08, 0.13},
      .head_lamp_m = {{0.54, 0.8}, {0.93, 0.85}, {0.93, 1.08}, {0.54, 0.97}},
      .tail_lamp_m = Upright(0.78, 0.95, 0.74, 1.22),
      .grille_m = {{0, 0.68}, {0.44, 0.68}, {0.52, 0.95}, {0, 0.95}},
      .front_plate_m = 0.5,
      .rear_plate_m = 0.78};
}

CarDesign Truck() {
  const Shell body{.rear_m = 1.6,
                   .front_m = 3.6,
                   .half_width_m = 1.14,
                   .rear_corner_m = 0.12,
                   .front_corner_m = 0.35,
                   .squareness = 5,
                   .bottom_m = {{0, 0.38}},
                   .top_m = {{0, 1.68}},
                   .crown_m = 0.01,
                   .rows = {{0, 0.02, 0.03, 0},
                            {0.08, 0, 0, 0, 1},
                            {0.33, 0, 0, 0, 1},
                            {0.37, 0, 0.035, 0, 0},
                            {0.9, 0, 0.04, 0, 1},
                            {1, 0.01, 0.06, 0}}};
  return {
      .actor_class = ActorClass::kTruck,
      .body = body,
      .cabin = CabinOn(
          body,
          {1.596, 3.548, 0.14, 0.36, 0.05, {{1.6, 2.72}, {3.2, 2.62}}, 0.33}),
      .cargo = Shell{.rear_m = -3.6,
                     .front_m = 1.5,
                     .half_width_m = 1.22,
                     .rear_corner_m = 0.05,
                     .front_corner_m = 0.08,
                     .squareness = 16,
                     .bottom_m = {{0, 1}},
                     .top_m = {{0, 3.25}},
                     .rows = SlabRows(0.025, 0.012)},
      .axles_m = {2.5, -1.9},
      .wheel_radius_m = 0.47,
      .rim_share = 0.58,
      .cladding = true,
      .glass_top = 0.8,
      .glass_rear_m = {2.15, 2.2},
      .door_seams_m = {3.25, 2.1},
      .mirror_extent_m = {0.05, 0.1, 0.2},
      .head_lamp_m = Upright(0.66, 1.08, 0.66, 0.86),
      .tail_lamp_m = Upright(0.8, 1.16, 1.02, 1.22),
      .grille_m = {{0, 0.92}, {0.66, 0.92}, {0.76, 1.42}, {0, 1.42}},
      .front_plate_m = 0.68,
      .rear_plate_m = 1.11};
}

CarDesign Bus() {
  const Shell body{.rear_m = -5.4,
                   .front_m = 5.4,
                   .half_width_m = 1.27,
                   .rear_corner_m = 0.25,
                   .front_corner_m = 0.4,
                   .squareness = 5.5,
                   .bottom_m = {{-5.4, 0.42}, {-3.4, 0.3}},
                   .top_m = {{3.8, 1.35}, {5, 1.2}},
                   .rows = {{0, 0.02, 0.03, 0.03},
                            {0.1, 0, 0, 0, 1},
                            {0.9, 0, 0.02, 0.01, 1},
                            {1, 0, 0.03, 0.01}}};
  return {
      .actor_class = ActorClass::kBus,
      .body = body,
      .cabin = CabinOn(body, {-5.397, 5.377, 0.12, 0.26, 0.14, {{0, 3}}, 0.4}),
      .axles_m = {3.1, -2.6},
      .wheel_radius_m = 0.48,
      .rim_share = 0.6,
      .glass_top = 0.78,
      .glass_rear_m = {-5, -4.95},
      .pillars_m = {3.9, 2.45, 1, -0.45, -1.9, -3.35},
      .mirror_extent_m = {0.05, 0.09, 0.2},
      .head_lamp_m = Upright(0.72, 1.2, 0.66, 0.86),
      .tail_lamp_m = Upright(0.95, 1.2, 0.8, 1.3),
      .grille_m = Upright(0, 0.6, 0.7, 0.88),
      .front_plate_m = 0.5,
      .rear_plate_m = 0.75};
}

}  // namespace

double CarDesign::height_m() const {
  const Shell& tallest = cargo ? *cargo : cabin;
  return std::ranges::max(tallest.top_m, {}, [](Vec2 p) { return p.y; }).y +
         tallest.crown_m;
}

CarDesign DesignCar(ActorClass actor_class) {
  switch (actor_class) {
    case ActorClass::kHatchback:
      return Hatchback();
    case ActorClass::kSuv:
      return Suv();
    case ActorClass::kVan:
      return Van();
    case ActorClass::kTruck:
      return Truck();
    case ActorClass::kBus:
      return Bus();
    default:
      return Sedan();
  }
}

}  // namespace roadlens::render
