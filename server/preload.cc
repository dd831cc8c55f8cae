#include "server/preload.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "server/capture_calls.h"
#include "server/errors.h"
#include "server/files.h"
#include "server/log.h"
#include "server/map_calls.h"
#include "server/world_calls.h"

namespace roadlens::server {
namespace {

absl::StatusOr<std::vector<std::string>> MapFiles(const std::string& path) {
  std::error_code not_a_folder;
  const std::filesystem::directory_iterator folder(path, not_a_folder);
  if (not_a_folder) return std::vector{path};
  std::vector<std::string> files;
  for (const auto& entry : folder) {
    const std::string name = entry.path().filename();
    // macOS leaves a hidden twin beside each file that it copies.
    if (absl::EndsWithIgnoreCase(name, ".xodr") && !name.starts_with('.')) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) return absl::NotFoundError("the folder has no .xodr file");
  std::ranges::sort(files);
  return files;
}

// A first picture builds what all later ones share.
absl::Status TakePicture(Backend& backend, const std::string& map_id) {
  v1::CaptureRequest request;
  request.mutable_stand_alone()->set_map_id(map_id);
  v1::RigCamera& camera = *request.add_cameras();
  camera.mutable_camera()->mutable_transform()->set_z(2);
  camera.add_outputs()->set_output(v1::OUTPUT_RGB);
  v1::CaptureResponse response;
  return Capture(backend, request, response);
}

absl::StatusOr<std::shared_ptr<World>> Warm(Backend& backend,
                                            const std::string& file) {
  v1::LoadMapRequest request;
  ASSIGN_OR_RETURN(*request.mutable_opendrive(), ReadFile(file));
  v1::LoadMapResponse map;
  RETURN_IF_ERROR(LoadMap(backend, request, map));
  ASSIGN_OR_RETURN(auto world,
                   MakeWorld(backend, map.map_id(), {}, nullptr, {}));
  RETURN_IF_ERROR(TakePicture(backend, map.map_id()));
  Log(LogLevel::kInfo, "preloaded", {{"file", file}, {"map_id", map.map_id()}});
  return world;
}

absl::Status About(const std::string& path, const absl::Status& status) {
  return WithContext(absl::StrCat("--preload ", path, ": "), status);
}

}  // namespace

absl::StatusOr<std::vector<std::shared_ptr<World>>> Preload(
    Backend& backend, const std::vector<std::string>& paths) {
  std::vector<std::shared_ptr<World>> worlds;
  for (const std::string& path : paths) {
    const auto files = MapFiles(path);
    RETURN_IF_ERROR(About(path, files.status()));
    for (const std::string& file : *files) {
      const auto world = Warm(backend, file);
      RETURN_IF_ERROR(About(file, world.status()));
      worlds.push_back(*world);
    }
  }
  return worlds;
}

}  // namespace roadlens::server
