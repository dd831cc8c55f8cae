#ifndef ROADLENS_SERVER_SENSOR_SERVICE_H_
#define ROADLENS_SERVER_SENSOR_SERVICE_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace roadlens::server {

struct Backend;

// roadlens.v1.SensorService. `backend` must outlive it.
std::unique_ptr<grpc::Service> MakeSensorService(Backend& backend);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SENSOR_SERVICE_H_
