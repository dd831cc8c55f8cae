#ifndef ROADLENS_SERVER_MALLOC_CONF_H_
#define ROADLENS_SERVER_MALLOC_CONF_H_

namespace roadlens::server {

// jemalloc's settings, for a program to define `malloc_conf` with. Huge pages
// spare a first frame a quarter of its time in page faults. Large blocks stay
// in the ordinary arenas, so that one reply's pages serve the next.
inline constexpr char kMallocConf[] =
    "thp:always,percpu_arena:percpu,oversize_threshold:0";

}  // namespace roadlens::server

#endif  // ROADLENS_SERVER_MALLOC_CONF_H_
