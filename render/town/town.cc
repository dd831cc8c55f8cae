#include "render/town/town.h"

#include <utility>
#include <vector>

#include "core/status.h"
#include "render/town/bound_assets.h"
#include "render/town/limits.h"
#include "render/town/painted_objects.h"
#include "render/town/roads.h"
#include "render/town/scenery.h"
#include "render/town/signals.h"

namespace roadlens::render {

absl::StatusOr<std::shared_ptr<const Scene>> BuildTown(
    const map::Map& map, const TownSettings& settings, const Registry* assets,
    const TownLimits& limits) {
  RETURN_IF_ERROR(CheckTownSettings(settings));
  ASSIGN_OR_RETURN(TownLedger ledger, ChargeForMap(map, limits));
  SceneParts parts;
  if (assets != nullptr && !settings.package.empty()) {
    ASSIGN_OR_RETURN(const auto package, assets->PackageFor(settings.package));
    if (package != nullptr) {
      AddPackage(package, settings.near_distance_m, parts);
      AddSignals(map, parts);
      return std::make_shared<const Scene>(std::move(parts));
    }
  }

  ASSIGN_OR_RETURN(RoadLayout layout,
                   LayOutRoads(map, settings.mesh_tolerance_m, ledger));
  ASSIGN_OR_RETURN(const Pavement pavement, Pavement::Index(layout, ledger));
  ASSIGN_OR_RETURN(const Terrain terrain,
                   Terrain::Shape(layout, pavement, settings, ledger));
  Palette palette = Palette::Get(settings.texture_size);
  if (assets != nullptr) BindAssets(*assets, palette);
  const Site site{map, settings, palette, layout, pavement, terrain};

  Scenery scenery(site, parts);
  const std::vector<Frontage> frontages = TraceFrontages(site);
  PlaceMapObjects(scenery);
  PlaceParkedVehicles(frontages, scenery);
  PlaceLamps(frontages, scenery);
  PlaceBuildings(frontages, scenery);
  PlaceStreetTrees(frontages, scenery);
  PlaceWoods(scenery);
  PlaceProps(frontages, scenery);
  scenery.BuildModels();

  AddRoads(site, CollectDecals(site), scenery.barriers, parts);
  terrain.Draw(site.palette, parts);
  AddSignals(map, parts);
  return std::make_shared<const Scene>(std::move(parts));
}

}  // namespace roadlens::render
