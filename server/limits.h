#ifndef ROADLENS_SERVER_LIMITS_H_
#define ROADLENS_SERVER_LIMITS_H_

#include <cstdint>

// What one server accepts. docs/api.md lists these; core/tick.h limits a tick.

namespace roadlens::server {

inline constexpr int kMaxMapBytes = 256 << 20;
// Leaves room to refuse a larger map with a message of our own.
inline constexpr int kMaxRequestBytes = kMaxMapBytes + (1 << 20);
inline constexpr int kMaxWorlds = 1024;
inline constexpr int kMaxCameras = 64;
inline constexpr int kMaxCameraAttributes = 256;
// Over all the cameras of one request. A message cannot pass 2 GiB.
inline constexpr int64_t kMaxRequestPixels = int64_t{8} * 3840 * 2160;
inline constexpr int64_t kMaxImageBytes = 1 << 30;
inline constexpr int kMaxPoints = 1 << 21;
inline constexpr int kMaxWaypointRows = 1 << 22;

// How far above its default a client may raise a query budget.
inline constexpr int kQueryBudgetHeadroom = 16;

// How many are kept warm while no world or call uses them.
inline constexpr int kIdleMaps = 64;
inline constexpr int kIdleTowns = 4;

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_LIMITS_H_
