#include "tests/bench/peers/embree_peer.h"

#include <embree3/rtcore.h>

#include "core/parallel.h"
#if defined(__x86_64__)
#include <pmmintrin.h>
#endif

namespace roadlens::bench {
namespace {

// A tile's rays go to Embree as one coherent stream of packets, which is faster
// than tracing the packets one by one.
constexpr int kTile = 8;
constexpr int kPacketWidth = 4;
constexpr int kPacket = 8;
constexpr int kPacketsPerTile = kTile * kTile / kPacket;

// A batch less its back faces.
struct Geometry {
  const Soup* soup;
  Soup::Batch batch;
};

void RejectHoles(const RTCFilterFunctionNArguments* args) {
  const auto& [soup, batch] =
      *static_cast<const Geometry*>(args->geometryUserPtr);
  for (unsigned i = 0; i < args->N; ++i) {
    if (args->valid[i] == 0) continue;
    const auto [a, b, c] =
        batch.triangles[RTCHitN_primID(args->hit, args->N, i)];
    const float u = RTCHitN_u(args->hit, args->N, i);
    const float v = RTCHitN_v(args->hit, args->N, i);
    const Vec2f origin = soup->attributes[a].uv;
    const Vec2f uv = origin + u * (soup->attributes[b].uv - origin) +
                     v * (soup->attributes[c].uv - origin);
    if (!batch.texture->Covers(uv, batch.level)) args->valid[i] = 0;
  }
}

Geometry FrontFaces(const Soup& soup, Soup::Batch batch) {
  if (!batch.double_sided) {
    std::erase_if(batch.triangles, [&](const std::array<uint32_t, 3>& corners) {
      const Vec3 a(soup.positions_m[corners[0]]);
      const Vec3 b(soup.positions_m[corners[1]]);
      const Vec3 c(soup.positions_m[corners[2]]);
      return glm::dot(glm::cross(b - a, c - a), a) >= 0;
    });
  }
  return {&soup, std::move(batch)};
}

// Embree's manual asks for denormals to be flushed while it traces.
class FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() {
    _mm_setcsr(saved_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

struct EmbreePeer::State {
  struct Pixel {
    float depth_m;
    unsigned geometry;
    unsigned triangle;
  };

  void TraceTile(int x0, int y0);

  const Soup& soup;
  RTCScene scene = nullptr;
  std::vector<Vec3f> positions_m;  // With the padding that Embree reads.
  std::vector<Geometry> geometries;
  int stride = 0;  // Whole tiles cover the image.
  std::vector<Pixel> pixels;
};

void EmbreePeer::State::TraceTile(int x0, int y0) {
  const render::Pinhole& pinhole = soup.view.pinhole;
  // With a z of 1 in the view, a ray's parameter is depth along the axis.
  const Mat3 to_world = glm::transpose(soup.view.world_to_view);
  const Vec3f per_x(to_world[0] / pinhole.fx);
  const Vec3f per_y(to_world[1] / pinhole.fy);
  const Vec3f first(to_world * Vec3((x0 + 0.5 - pinhole.cx) / pinhole.fx,
                                    (y0 + 0.5 - pinhole.cy) / pinhole.fy, 1));
  const auto column = [](int packet, int lane) {
    return packet % (kTile / kPacketWidth) * kPacketWidth + lane % kPacketWidth;
  };
  const auto row = [](int packet, int lane) {
    return packet / (kTile / kPacketWidth) * (kPacket / kPacketWidth) +
           lane / kPacketWidth;
  };

  RTCRayHit8 packets[kPacketsPerTile];
  for (int packet = 0; packet < kPacketsPerTile; ++packet) {
    RTCRay8& rays = packets[packet].ray = {};
    for (int lane = 0; lane < kPacket; ++lane) {
      const auto x = static_cast<float>(column(packet, lane));
      const auto y = static_cast<float>(row(packet, lane));
      rays.dir_x[lane] = first.x + x * per_x.x + y * per_y.x;
      rays.dir_y[lane] = first.y + x * per_x.y + y * per_y.y;
      rays.dir_z[lane] = first.z + x * per_x.z + y * per_y.z;
      rays.tnear[lane] = render::kNearM;
      rays.tfar[lane] = render::kFarM;
      rays.mask[lane] = ~0U;
      packets[packet].hit.geomID[lane] = RTC_INVALID_GEOMETRY_ID;
    }
  }
  RTCIntersectContext context;
  rtcInitIntersectContext(&context);
  context.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
  rtcIntersectNM(scene, &context, reinterpret_cast<RTCRayHitN*>(packets),
                 kPacket, kPacketsPerTile, sizeof packets[0]);
  for (int packet = 0; packet < kPacketsPerTile; ++packet) {
    const auto& [rays, hits] = packets[packet];
    for (int lane = 0; lane < kPacket; ++lane) {
      pixels[(y0 + row(packet, lane)) * stride + x0 + column(packet, lane)] = {
          rays.tfar[lane], hits.geomID[lane], hits.primID[lane]};
    }
  }
}

EmbreePeer::EmbreePeer(const Soup& soup, Aim aim) : state_(new State{soup}) {
  static const RTCDevice device = rtcNewDevice(nullptr);
  State& state = *state_;
  const auto whole_tiles = [](int size) {
    return (size + kTile - 1) / kTile * kTile;
  };
  state.stride = whole_tiles(soup.view.pinhole.width);
  state.pixels.resize(state.stride * whole_tiles(soup.view.pinhole.height));
  state.positions_m = soup.positions_m;
  state.positions_m.emplace_back();
  for (const Soup::Batch& batch : soup.batches) {
    state.geometries.push_back(FrontFaces(soup, batch));
  }

  state.scene = rtcNewScene(device);
  if (aim == Aim::kSpeed) {
    rtcSetSceneBuildQuality(state.scene, RTC_BUILD_QUALITY_HIGH);
  } else {
    rtcSetSceneFlags(state.scene, RTC_SCENE_FLAG_ROBUST);
  }
  for (size_t id = 0; id < state.geometries.size(); ++id) {
    const Soup::Batch& batch = state.geometries[id].batch;
    if (batch.triangles.empty()) continue;
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0,
                               RTC_FORMAT_FLOAT3, state.positions_m.data(), 0,
                               sizeof(Vec3f), soup.positions_m.size());
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0,
                               RTC_FORMAT_UINT3, batch.triangles.data(), 0,
                               sizeof batch.triangles[0],
                               batch.triangles.size());
    if (batch.cutout) {
      rtcSetGeometryUserData(geometry, &state.geometries[id]);
      rtcSetGeometryIntersectFilterFunction(geometry, RejectHoles);
    }
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(state.scene, geometry, id);
    rtcReleaseGeometry(geometry);
  }
  rtcCommitScene(state.scene);
}

EmbreePeer::~EmbreePeer() { rtcReleaseScene(state_->scene); }

void EmbreePeer::Draw() {
  State& state = *state_;
  ParallelFor(static_cast<int>(state.pixels.size()) / state.stride / kTile,
              [&](int band) {
                [[maybe_unused]] const FlushDenormals flush;
                for (int x = 0; x < state.stride; x += kTile)
                  state.TraceTile(x, band * kTile);
              });
}

Labels EmbreePeer::Read() const {
  const State& state = *state_;
  Labels labels;
  for (int y = 0; y < state.soup.view.pinhole.height; ++y) {
    for (int x = 0; x < state.soup.view.pinhole.width; ++x) {
      const auto [depth_m, geometry, triangle] =
          state.pixels[y * state.stride + x];
      const Tag tag = geometry == RTC_INVALID_GEOMETRY_ID
                          ? Tag::kSky
                          : state.soup.tags[state.geometries[geometry]
                                                .batch.triangles[triangle][0]];
      labels.depth_m.push_back(depth_m);
      labels.tags.push_back(static_cast<uint8_t>(tag));
    }
  }
  return labels;
}

}  // namespace roadlens::bench
