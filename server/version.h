#ifndef ROADLENS_SERVER_VERSION_H_
#define ROADLENS_SERVER_VERSION_H_

namespace roadlens::server {

// The project's version, such as "0.1.0".
const char* Version();

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_VERSION_H_
