#ifndef ROADLENS_SERVER_SENSOR_SERVICE_H_
#define ROADLENS_SERVER_SENSOR_SERVICE_H_

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace roadlens::server {

class Access;
struct Backend;
class Drain;

// roadlens.v1.SensorService. Every call is authenticated before its request is
// read, and then counted and logged. The arguments must outlive the service.
std::unique_ptr<grpc::Service> MakeSensorService(Backend& backend,
                                                 const Access& access,
                                                 Drain& drain);

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_SENSOR_SERVICE_H_
