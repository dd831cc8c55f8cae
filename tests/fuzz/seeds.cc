#include "tests/fuzz/seeds.h"

#include <fstream>
#include <iterator>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"

namespace roadlens::server {

const char kSeedTown[] =
    "texture_size: 64 building_density: 0.1 tree_density: 0.1 hill_height_m: 0";

const char kSeedTick[] = R"(
    time_s: 0.1 return_checkpoint: true weather { preset: "HardRainNight" }
    signals { id: "1" state: SIGNAL_STATE_RED }
    actors { id: 1 blueprint: "vehicle.audi.a2" transform { x: 2 y: -1 z: 3 }
             on_ground: true color: "9,9,9" light_state: 3 }
    actors { id: 2 blueprint: "walker.pedestrian.0001" velocity { x: 1 }
             transform { x: 9 y: -1 z: 4 } box_extent { x: 0.3 y: 0.3 z: 1 } })";

const char kAttributeNames[] =
    "black_clip blade_count bloom_intensity blur_amount blur_radius "
    "calibration_constant camera_model chromatic_aberration_intensity "
    "chromatic_aberration_offset cx cy depth_mode enable_postprocess_effects "
    "exposure_compensation exposure_max_bright exposure_min_bright "
    "exposure_mode exposure_speed_down exposure_speed_up focal_distance "
    "focal_length fov fov_fade_size fov_mask fstop fx fy gamma image_size_x "
    "image_size_y iso k0 k1 k2 k3 k4 k5 k6 lens_circle_falloff "
    "lens_circle_multiplier lens_flare_intensity lens_k lens_kcube lens_x_size "
    "lens_y_size longitude_offset min_fstop motion_blur_intensity "
    "motion_blur_max_distortion motion_blur_min_object_screen_size p1 p2 "
    "post_process_profile role_name sensor_tick shoulder shutter_speed slope "
    "temp tint toe tone_curve use_ray_tracing white_clip";

const char kWords[] =
    "$ 1 2 true false ClearNoon WetCloudySunset DustStorm vehicle.audi.a2 "
    "vehicle.yamaha.yzf walker.pedestrian.0001 static.prop.box01 #00ff00 "
    "road foliage vehicle.paint road/albedo foliage/alpha_map paint/relief "
    "road/variation pinhole perspective stereographic equidistant equisolid "
    "orthographic kannala-brandt opencv-fisheye equirectangular histogram "
    "manual filmic linear axis ray";

std::string SeedMap() {
  std::ifstream file("tests/map/fuzz_seed.xodr");
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<SeedCalls> FuzzSeeds(const std::string& checkpoint) {
  constexpr char kSize[] = R"(
      attributes { key: "image_size_x" value: "33" }
      attributes { key: "image_size_y" value: "20" }
      attach_to: 1 transform { x: 1.5 z: 1.7 })";
  constexpr char kRig[] = R"(
      cameras { name: "a" camera { SIZE }
                outputs { output: OUTPUT_RGB } outputs { output: OUTPUT_BOXES }
                outputs { output: OUTPUT_FLOW }
                outputs { output: OUTPUT_SEMANTIC
                          encoding { compression: COMPRESSION_PNG } } }
      cameras { name: "b" outputs { output: OUTPUT_DEPTH }
                outputs { output: OUTPUT_NORMALS }
                outputs { output: OUTPUT_INSTANCE }
                camera { SIZE attributes { key: "k1" value: "-0.1" } } })";
  constexpr char kEdits[] = R"(edits {
      textures { name: "foliage/albedo" width: 2 height: 1 channels: 4
                 levels: "abcdefgh" sampler { wrap_u: WRAP_MIRROR } }
      materials { name: "road" roughness: 0.2 alpha_mode: ALPHA_MODE_MASK
                  uv_transform { rotation: 9 }
                  clipping { planes { normal { x: 1 } } } } })";
  constexpr char kPoints[] = R"(map_id: "$" points: [5, -3, 3, 30, -9, 6])";
  const std::pair<std::string, std::string> capture = {"CaptureRequest",
                                                       R"(world_id: "$" RIG)"};
  std::vector<SeedCalls> seeds = {
      {{"LoadMapRequest", "budget { max_terms: 1000000 } opendrive: 'XODR'"}},
      {{"CreateWorldRequest", R"(map_id: "$" town { TOWN } RESTORED)"}},
      {{"DestroyWorldRequest", R"(world_id: "$")"}},
      {{"UpdateRequest", R"(world_id: "$" tick { frame: 1 TICK })"}, capture},
      {{"UpdateAssetsRequest", R"(world_id: "$" EDITS)"},
       {"ListAssetsRequest", R"(world_id: "$" return_edits: true)"},
       capture},
      {{"RenderRequest", R"(
          world_id: "$" encoding { compression: COMPRESSION_JPEG }
          camera { SIZE quality: QUALITY_HIGH
                   attributes { key: "camera_model" value: "equidistant" } })"}},
      {{"CaptureRequest", R"(RIG stand_alone {
          map_id: "$" town { TOWN } RESTORED tick { frame: 1 TICK } })"}},
      {{"StreamRequest", R"(open { world_id: "$" RIG })"},
       {"StreamRequest", "tick { frame: 1 TICK }"},
       {"StreamRequest", "tick { frame: 2 TICK }"}},
      {{"StreamRequest", R"(open { create { map_id: "$" town { TOWN } EDITS }
                                   max_message_bytes: 65536 RIG })"},
       {"StreamRequest", "tick { TICK }"}},
      {{"CertifiedWaypointRequest", "POINTS yaws: [0, 9] tolerance_m: 0.001"}},
      {{"WaypointRequest", "POINTS"}},
      {{"StepWaypointsRequest", R"(
          map_id: "$" step: STEP_NEXT distance_m: 45
          positions { road_ids: "1" road_index: 0 lane_id: -1 s: 2 })"}}};
  for (SeedCalls& calls : seeds) {
    for (auto& [type, text] : calls) {
      text = absl::StrReplaceAll(text, {{"RIG", kRig}});
      text = absl::StrReplaceAll(
          text, {{"SIZE", kSize},
                 {"TOWN", kSeedTown},
                 {"TICK", kSeedTick},
                 {"EDITS", kEdits},
                 {"POINTS", kPoints},
                 {"RESTORED", "checkpoint {" + checkpoint + "}"},
                 {"XODR", absl::CEscape(SeedMap())}});
    }
  }
  return seeds;
}

}  // namespace roadlens::server
