#ifndef ROADLENS_RENDER_TOWN_SIGNALS_MODELS_H_
#define ROADLENS_RENDER_TOWN_SIGNALS_MODELS_H_

// Signal models face +x. Heads and plates are centred on the x axis, with their
// backs at x = 0. The functions that return references are thread-safe, and
// their models live as long as the process.

#include "map/network.h"
#include "render/scene/mesh.h"

namespace roadlens::render {

// Three lamps under visors.
const Model& VehicleHeadModel();
// A standing and a walking figure.
const Model& PedestrianHeadModel();

// A steel tube of radius 1 from z = 0 to z = 1, for posts and brackets.
const Model& PostModel();
// The same, tapering to 0.6, for masts and their arms.
const Model& MastModel();

// A plate about one metre wide. Only kSpeedLimit reads `speed_limit`; kinds
// without a picture get a blank square.
Model BuildPlateModel(map::SignalKind kind, int speed_limit);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_SIGNALS_MODELS_H_
