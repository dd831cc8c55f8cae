#ifndef ROADLENS_RENDER_ACTORS_FIGURE_H_
#define ROADLENS_RENDER_ACTORS_FIGURE_H_

#include <array>
#include <cstdint>

#include "core/pose.h"
#include "render/scene/material.h"
#include "render/scene/shapes.h"

namespace roadlens::render {

// The skeleton of a person who stands at the origin and faces +x.
inline constexpr double kFigureHeightM = 1.785;
inline constexpr double kThighM = 0.43;
inline constexpr double kShinM = 0.5;  // From the knee to the sole.
inline constexpr double kHipHeightM = kThighM + kShinM;
inline constexpr double kHipHalfSpanM = 0.088;
inline constexpr double kUpperArmM = 0.285;
inline constexpr double kForearmM = 0.33;  // From the elbow to the palm.
inline constexpr double kHeelM = -0.075;   // Along x from the shin's axis.
inline constexpr double kToeM = 0.18;

enum class Legwear : uint8_t { kTrousers, kShorts, kSkirt };
enum class Headwear : uint8_t { kShortHair, kLongHair, kHelmet };

struct Outfit {
  bool slight = false;  // Narrow at the shoulders and waist.
  bool child = false;   // With a large head.
  Headwear headwear = Headwear::kShortHair;
  bool long_sleeves = true;
  bool open_jacket = false;
  bool backpack = false;
  Legwear legwear = Legwear::kTrousers;
  float shoe_reflectance = 0.02F;

  // The right shoulder, from between the hips.
  Vec3 shoulder_m() const {
    return {-0.005, slight ? 0.162 : 0.184, child ? 0.432 : 0.48};
  }
};

// Draws the rigid parts of a person at one of four levels of detail. The trunk,
// with the head, has its origin between the hips. Each limb hangs down from its
// joint and suits either side.
class Figure {
 public:
  Figure(const Outfit& outfit, int level) : outfit_(outfit), level_(level) {}

  void DrawTrunk(const Shapes& matte) const;
  void DrawArm(const Shapes& matte, double elbow_deg) const;
  void DrawThigh(const Shapes& matte) const;
  void DrawShin(const Shapes& matte) const;

 private:
  // An elliptical cross-section.
  struct Section {
    double z_m;
    double x_m;
    double half_depth_m;
    double half_width_m;
    int last_level = 3;
    double slope = 0;  // Its rise along x.
  };

  void Loft(const Shapes& shapes, const std::vector<Section>& sections) const;
  void DrawClothes(const Shapes& matte) const;
  void DrawHead(const Shapes& matte) const;
  void DrawFace(const Shapes& matte) const;

  Outfit outfit_;
  int level_;
};

// A joint at `position_m` that swings what hangs from it forward.
Pose Swung(const Vec3& position_m, double forward_deg);

// Skin, clothes and hair, as Instance::tints.
std::array<Vec3f, kInstanceTints> PersonTints(uint32_t id);

}  // namespace roadlens::render

#endif  // ROADLENS_RENDER_ACTORS_FIGURE_H_
