#ifndef ROADLENS_CORE_TAG_H_
#define ROADLENS_CORE_TAG_H_

#include <cstdint>

namespace roadlens {

// CARLA's semantic tags, with the ids it has used since 0.9.14.
enum class Tag : uint8_t {
  kUnlabeled = 0,
  kRoad = 1,
  kSidewalk = 2,
  kBuilding = 3,
  kWall = 4,
  kFence = 5,
  kPole = 6,
  kTrafficLight = 7,
  kTrafficSign = 8,
  kVegetation = 9,
  kTerrain = 10,
  kSky = 11,
  kPedestrian = 12,
  kRider = 13,
  kCar = 14,
  kTruck = 15,
  kBus = 16,
  kTrain = 17,
  kMotorcycle = 18,
  kBicycle = 19,
  kStatic = 20,
  kDynamic = 21,
  kOther = 22,
  kWater = 23,
  kRoadLine = 24,
  kGround = 25,
  kBridge = 26,
  kRailTrack = 27,
  kGuardRail = 28,
  kRock = 29,
};
inline constexpr int kTagCount = 30;

// Instance ids: 0 is none, actors run from 1 and scenery from here up.
inline constexpr uint32_t kFirstSceneryId = 1U << 31;

}  // namespace roadlens

#endif  // ROADLENS_CORE_TAG_H_
