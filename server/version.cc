#include "server/version.h"

namespace roadlens::server {

const char* Version() { return ROADLENS_VERSION; }

}  // namespace roadlens::server
