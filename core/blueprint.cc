#include "core/blueprint.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace roadlens {
namespace {

using enum ActorClass;

constexpr Vec3 Half(double length_m, double width_m, double height_m) {
  return {length_m / 2, width_m / 2, height_m / 2};
}

constexpr Blueprint kVehicles[] = {
    {"vehicle.audi.a2", kHatchback, Half(3.71, 1.79, 1.55)},
    {"vehicle.audi.etron", kSuv, Half(4.86, 2.03, 1.65)},
    {"vehicle.audi.tt", kSedan, Half(4.18, 1.99, 1.39)},
    {"vehicle.bh.crossbike", kBicycle, Half(1.51, 0.87, 1.61)},
    {"vehicle.bmw.grandtourer", kHatchback, Half(4.61, 2.24, 1.67)},
    {"vehicle.carlamotors.carlacola", kTruck, Half(5.20, 2.63, 2.47)},
    {"vehicle.carlamotors.european_hgv", kTruck, Half(7.94, 2.89, 3.46)},
    {"vehicle.carlamotors.firetruck", kTruck, Half(8.47, 2.89, 3.83)},
    {"vehicle.chevrolet.impala", kSedan, Half(5.36, 2.03, 1.41)},
    {"vehicle.citroen.c3", kHatchback, Half(3.99, 1.85, 1.62)},
    {"vehicle.diamondback.century", kBicycle, Half(1.66, 0.58, 1.62)},
    {"vehicle.dodge.charger_2020", kSedan, Half(5.01, 1.88, 1.53)},
    {"vehicle.dodge.charger_police", kSedan, Half(4.97, 2.04, 1.54)},
    {"vehicle.dodge.charger_police_2020", kSedan, Half(5.24, 1.93, 1.64)},
    {"vehicle.ford.ambulance", kVan, Half(6.37, 2.35, 2.43)},
    {"vehicle.ford.crown", kSedan, Half(5.37, 1.80, 1.57)},
    {"vehicle.ford.mustang", kSedan, Half(4.72, 1.89, 1.30)},
    {"vehicle.gazelle.omafiets", kBicycle, Half(1.84, 0.66, 1.78)},
    {"vehicle.harley-davidson.low_rider", kMotorcycle, Half(2.35, 0.77, 1.65)},
    {"vehicle.jeep.wrangler_rubicon", kSuv, Half(3.87, 1.91, 1.88)},
    {"vehicle.kawasaki.ninja", kMotorcycle, Half(2.04, 0.80, 1.52)},
    {"vehicle.lincoln.mkz_2017", kSedan, Half(4.90, 2.13, 1.51)},
    {"vehicle.lincoln.mkz_2020", kSedan, Half(4.89, 1.84, 1.49)},
    {"vehicle.mercedes.coupe", kSedan, Half(5.03, 2.15, 1.65)},
    {"vehicle.mercedes.coupe_2020", kSedan, Half(4.67, 1.81, 1.44)},
    {"vehicle.mercedes.sprinter", kVan, Half(5.92, 1.99, 2.56)},
    {"vehicle.micro.microlino", kHatchback, Half(2.21, 1.48, 1.38)},
    {"vehicle.mini.cooper_s", kHatchback, Half(3.81, 1.97, 1.48)},
    {"vehicle.mini.cooper_s_2021", kHatchback, Half(4.55, 2.10, 1.77)},
    {"vehicle.mitsubishi.fusorosa", kBus, Half(10.27, 3.94, 4.25)},
    {"vehicle.nissan.micra", kHatchback, Half(3.63, 1.85, 1.50)},
    {"vehicle.nissan.patrol", kSuv, Half(4.60, 1.93, 1.85)},
    {"vehicle.nissan.patrol_2021", kSuv, Half(5.57, 2.15, 2.05)},
    {"vehicle.seat.leon", kHatchback, Half(4.19, 1.82, 1.47)},
    {"vehicle.tesla.cybertruck", kTruck, Half(6.27, 2.39, 2.10)},
    {"vehicle.tesla.model3", kSedan, Half(4.79, 2.16, 1.49)},
    {"vehicle.toyota.prius", kHatchback, Half(4.51, 2.01, 1.52)},
    {"vehicle.vespa.zx125", kMotorcycle, Half(1.82, 0.87, 1.59)},
    {"vehicle.volkswagen.t2", kVan, Half(4.48, 2.07, 2.04)},
    {"vehicle.volkswagen.t2_2021", kVan, Half(4.44, 1.77, 1.99)},
    {"vehicle.yamaha.yzf", kMotorcycle, Half(2.19, 0.87, 1.53)},
};

struct ClassFacts {
  const char* name;
  Tag tag;
  Vec3 extent_m;
};

// In the order of ActorClass. Vans are cars, as in CityScapes.
constexpr ClassFacts kClasses[] = {
    {"sedan", Tag::kCar, Half(4.7, 1.85, 1.46)},
    {"hatchback", Tag::kCar, Half(4.1, 1.8, 1.5)},
    {"suv", Tag::kCar, Half(4.7, 1.92, 1.75)},
    {"van", Tag::kCar, Half(5.4, 2.0, 2.3)},
    {"truck", Tag::kTruck, Half(7.5, 2.5, 3.4)},
    {"bus", Tag::kBus, Half(11, 2.55, 3.2)},
    {"motorcycle", Tag::kMotorcycle, Half(2.15, 0.8, 1.55)},
    {"bicycle", Tag::kBicycle, Half(1.75, 0.62, 1.72)},
    {"walker", Tag::kPedestrian, Half(0.375, 0.375, 1.86)},
    {"prop", Tag::kDynamic, Half(1, 1, 1)},
};
static_assert(std::size(kClasses) == static_cast<int>(kProp) + 1);

const ClassFacts& Facts(ActorClass actor_class) {
  return kClasses[static_cast<int>(actor_class)];
}

std::optional<Blueprint> FindWalker(absl::string_view id) {
  constexpr const char* kFamily = "walker.pedestrian.";
  int number = 0;
  if (!absl::ConsumePrefix(&id, kFamily) || id.size() != 4 ||
      !absl::SimpleAtoi(id, &number) || number < 1 || number > 52) {
    return std::nullopt;
  }
  Vec3 extent_m = TypicalExtentM(kWalker);
  if ((number >= 9 && number <= 11) || number == 48 || number == 49) {
    extent_m = Half(0.5, 0.5, 1.1);
  } else if (number >= 12 && number <= 14) {
    extent_m = Half(0.5, 0.5, 1.3);
  }
  return Blueprint{kFamily, kWalker, extent_m};
}

ActorClass VehicleClassOfSize(const Vec3& size_m) {
  if (size_m.y < 1.1) return size_m.x < 1.9 ? kBicycle : kMotorcycle;
  if (size_m.x > 9) return kBus;
  if (size_m.x > 6.5 || size_m.z > 2.8) return kTruck;
  if (size_m.z > 2.05) return kVan;
  if (size_m.z > 1.66) return kSuv;
  return size_m.x < 4.3 ? kHatchback : kSedan;
}

}  // namespace

std::span<const Blueprint> VehicleBlueprints() { return kVehicles; }

std::optional<Blueprint> FindBlueprint(absl::string_view id) {
  static const auto& vehicles = *[] {
    auto* by_id = new absl::flat_hash_map<absl::string_view, const Blueprint*>;
    for (const Blueprint& row : kVehicles) (*by_id)[row.id] = &row;
    return by_id;
  }();
  if (const auto found = vehicles.find(id); found != vehicles.end()) {
    return *found->second;
  }
  return FindWalker(id);
}

ActorClass GuessClass(absl::string_view id,
                      const std::optional<Vec3>& extent_m) {
  if (absl::StartsWith(id, "walker.")) return kWalker;
  if (!absl::StartsWith(id, "vehicle.")) return kProp;
  // The makes and models cover the ids that CARLA 0.10 renamed.
  constexpr std::pair<const char*, ActorClass> kWords[] = {
      {"truck", kTruck},
      {"carlacola", kTruck},
      {"bus", kBus},
      {"fuso", kBus},
      {"ambulance", kVan},
      {"sprinter", kVan},
      {".van", kVan},
      {"suv", kSuv},
      {"patrol", kSuv},
      {"hatch", kHatchback},
      {"cooper", kHatchback},
      {"motorcycle", kMotorcycle},
      {"motorbike", kMotorcycle},
      {"bicycle", kBicycle},
      {"bike", kBicycle},
  };
  for (const auto& [word, actor_class] : kWords) {
    if (absl::StrContains(id, word)) return actor_class;
  }
  const bool sized =
      extent_m && extent_m->x > 0 && extent_m->y > 0 && extent_m->z > 0;
  return sized ? VehicleClassOfSize(2.0 * *extent_m) : kSedan;
}

Vec3 TypicalExtentM(ActorClass actor_class) {
  return Facts(actor_class).extent_m;
}

Tag ClassTag(ActorClass actor_class) { return Facts(actor_class).tag; }

const char* ClassName(ActorClass actor_class) {
  return Facts(actor_class).name;
}

}  // namespace roadlens
