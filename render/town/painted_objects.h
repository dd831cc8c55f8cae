#ifndef ROADLENS_RENDER_TOWN_PAINTED_OBJECTS_H_
#define ROADLENS_RENDER_TOWN_PAINTED_OBJECTS_H_

// Turns the map's painted objects and signals into decals.

#include <vector>

#include "render/town/decal.h"
#include "render/town/site.h"

namespace roadlens::render {

// Whether `object` is nothing but paint.
bool IsPaint(const map::Object& object);

// Crosswalks, stop lines, arrows, words and the markings of objects.
std::vector<Decal> CollectDecals(const Site& site);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_TOWN_PAINTED_OBJECTS_H_
