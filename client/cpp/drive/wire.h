#ifndef ROADLENS_CLIENT_CPP_DRIVE_WIRE_H_
#define ROADLENS_CLIENT_CPP_DRIVE_WIRE_H_

// Connects the traffic to the service's messages.

#include <string>

#include "client/cpp/client.h"
#include "client/cpp/traffic/traffic.h"

namespace roadlens::client {

// Answers lane queries with a server's map.
class RemoteLanes : public traffic::Lanes {
 public:
  RemoteLanes(Client client, std::string map_id)
      : client_(std::move(client)), map_id_(std::move(map_id)) {}

  traffic::LaneAnswers Nearest(std::span<const traffic::Point> points_m,
                               uint32_t types) override;
  traffic::LaneAnswers Step(std::span<const traffic::LanePoint> from,
                            double distance_m) override;

 private:
  Client client_;
  std::string map_id_;
};

traffic::Network ToNetwork(const v1::LoadMapResponse& map);

// The actors and lights of a tick; its frame and time are left to the caller.
v1::Tick ToTick(const traffic::Traffic& traffic,
                const traffic::Network& network);

}  // namespace roadlens::client

#endif  // ROADLENS_CLIENT_CPP_DRIVE_WIRE_H_
