#include "tests/bench/peers/llvmpipe_peer.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/osmesa.h>

#include <cstdlib>
#include <glm/mat4x4.hpp>
#include <map>
#include <stdexcept>
#include <string>

#include "absl/strings/str_format.h"

namespace roadlens::bench {
namespace {

constexpr int kShadowPx = 2048;
constexpr double kShadowSideM = 120;
constexpr double kShadowDepthM = 1000;

// PASS is 0 for shadows, 1 for visibility and 2 for colour. What a variant does
// not use is compiled out.
constexpr char kVertexShader[] = R"(
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec3 normal;
layout(location = 3) in vec3 color;
layout(location = 4) in float tag;
uniform mat4 to_clip, to_shadow;
uniform vec3 to_sun;
out vec2 v_uv;
out vec3 v_color, v_shadow;
out float v_lambert;
flat out float v_tag;
void main() {
  gl_Position = to_clip * vec4(position, 1);
  v_uv = uv;
  v_color = color;
  v_lambert = max(dot(normal, to_sun), 0);
  v_shadow = (to_shadow * vec4(position + 0.1 * normal, 1)).xyz * vec3(0.5, 0.5, 1) + vec3(0.5, 0.5, 1e-4);
  v_tag = tag;
})";
constexpr char kFragmentShader[] = R"(
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2DShadow shadows;
uniform int level;
in vec2 v_uv;
in vec3 v_color, v_shadow;
in float v_lambert;
flat in float v_tag;
out vec4 result;
void main() {
#if PASS == 2
  vec4 texel = TEXTURED == 1 ? texture(albedo, v_uv) : vec4(1);
  if (CUTOUT == 1 && texel.a < 0.5) discard;
  float light = 0.5 + 2 * v_lambert * texture(shadows, v_shadow);
  result = vec4(texel.rgb * sqrt(v_color * light), 1);
#else
#if CUTOUT == 1
  ivec2 size = textureSize(albedo, level);
  if (texelFetch(albedo, ivec2(floor(v_uv * size)) & (size - 1), level).a < 0.5) discard;
#endif
#if PASS == 1
  result = vec4(v_tag, 0, 0, 1);
#endif
#endif
})";

enum class Pass { kShadows, kVisibility, kColor };

void Require(bool condition, const std::string& what) {
  if (!condition) throw std::runtime_error("llvmpipe: " + what);
}

GLuint Compile(Pass pass, bool textured, bool cutout) {
  const std::string head = absl::StrFormat(
      "#version 450\n#define PASS %d\n#define TEXTURED %d\n#define CUTOUT %d\n",
      static_cast<int>(pass), textured, cutout);
  const GLuint program = glCreateProgram();
  for (const auto& [stage, body] :
       {std::pair{GL_VERTEX_SHADER, +kVertexShader},
        std::pair{GL_FRAGMENT_SHADER, +kFragmentShader}}) {
    const GLuint shader = glCreateShader(stage);
    const char* const parts[] = {head.c_str(), body};
    glShaderSource(shader, 2, parts, nullptr);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glLinkProgram(program);
  GLint linked = 0;
  glGetProgramiv(program, GL_LINK_STATUS, &linked);
  Require(linked != 0, "a shader does not compile");
  return program;
}

GLuint NewTexture() {
  GLuint name = 0;
  glGenTextures(1, &name);
  glBindTexture(GL_TEXTURE_2D, name);
  return name;
}

GLuint UploadTexture(const render::Texture& texture) {
  const GLuint name = NewTexture();
  for (int level = 0; level <= texture.size_log2(); ++level) {
    const int size = texture.size(level);
    glPixelStorei(GL_UNPACK_ROW_LENGTH, size + 1);
    glTexImage2D(GL_TEXTURE_2D, level, GL_RGBA8, size, size, 0, GL_RGBA,
                 GL_UNSIGNED_BYTE,
                 texture.texels() + texture.level_offsets()[level]);
  }
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER,
                  GL_LINEAR_MIPMAP_NEAREST);
  return name;
}

// From a soup's positions to clip space. Nearer is greater, which keeps float
// depth precise, and the image's top row is OpenGL's first.
glm::mat4 ToClip(const render::View& view, const Vec3& origin_m) {
  const render::Pinhole& pinhole = view.pinhole;
  const Vec2 size(pinhole.width, pinhole.height);
  const Vec2 shift = 2.0 * Vec2(pinhole.cx, pinhole.cy) / size - 1.0;
  glm::dmat4 project(0);
  project[0].x = 2 * pinhole.fx / size.x;
  project[1].y = 2 * pinhole.fy / size.y;
  if (view.orthographic) {
    project[2].z = -1 / kShadowDepthM;
    project[3] = {shift, 0.5, 1};
  } else {
    project[2] = {shift, 0, 1};
    project[3].z = render::kNearM;
  }
  glm::dmat4 to_view(view.world_to_view);
  to_view[3] = {view.world_to_view * (origin_m - view.eye_m), 1};
  return project * to_view;
}

// A framebuffer and the soup that is drawn into it.
struct Target {
  void Create(int width, int height, bool has_color) {
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    const auto attach = [&](GLenum point, GLenum format) {
      const GLuint name = NewTexture();
      glTexStorage2D(GL_TEXTURE_2D, 1, format, width, height);
      glFramebufferTexture2D(GL_FRAMEBUFFER, point, GL_TEXTURE_2D, name, 0);
      return name;
    };
    if (has_color) attach(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    depth = attach(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT32F);
    Require(glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE,
            "no framebuffer");
    glGenVertexArrays(1, &vertex_array);
    glGenBuffers(std::size(buffers), buffers);
  }

  GLuint framebuffer = 0;
  GLuint depth = 0;
  GLuint vertex_array = 0;
  GLuint buffers[4] = {};
  const Soup* soup = nullptr;
};

template <typename T>
void Fill(GLenum kind, GLuint buffer, const std::vector<T>& values) {
  glBindBuffer(kind, buffer);
  glBufferData(kind, values.size() * sizeof(T), values.data(), GL_STATIC_DRAW);
}

void SetAttribute(GLuint index, int count, GLenum type, int stride,
                  size_t offset) {
  glEnableVertexAttribArray(index);
  glVertexAttribPointer(index, count, type, type != GL_FLOAT, stride,
                        reinterpret_cast<void*>(offset));
}

}  // namespace

struct LlvmpipePeer::State {
  void UseProgram(Pass pass, const Soup& soup, const Soup::Batch& batch);
  void Draw(Pass pass, const Target& target);

  OSMesaContext context = nullptr;
  uint32_t window = 0;  // OSMesa needs one; nothing is drawn there.
  Target camera;
  Target sun;
  std::map<std::tuple<Pass, bool, bool>, GLuint> programs;
  std::map<const render::Texture*, GLuint> textures;
  std::vector<uint8_t> rgba;
};

void LlvmpipePeer::State::UseProgram(Pass pass, const Soup& soup,
                                     const Soup::Batch& batch) {
  const bool textured = batch.texture != nullptr;
  GLuint& program = programs[{pass, textured, batch.cutout}];
  if (program == 0) program = Compile(pass, textured, batch.cutout);
  glUseProgram(program);
  const auto set_matrix = [&](const char* name, const render::View& view) {
    const glm::mat4 matrix = ToClip(view, soup.view.eye_m);
    glUniformMatrix4fv(glGetUniformLocation(program, name), 1, GL_FALSE,
                       &matrix[0].x);
  };
  set_matrix("to_clip", soup.view);
  glUniform1i(glGetUniformLocation(program, "level"), batch.level);
  if (textured) glBindTexture(GL_TEXTURE_2D, textures.at(batch.texture));
  if (pass == Pass::kColor) {
    set_matrix("to_shadow", sun.soup->view);
    const Vec3f to_sun(-glm::transpose(sun.soup->view.world_to_view)[2]);
    glUniform3fv(glGetUniformLocation(program, "to_sun"), 1, &to_sun.x);
  }
}

void LlvmpipePeer::State::Draw(Pass pass, const Target& target) {
  const Soup& soup = *target.soup;
  glBindFramebuffer(GL_FRAMEBUFFER, target.framebuffer);
  glBindVertexArray(target.vertex_array);
  glViewport(0, 0, soup.view.pinhole.width, soup.view.pinhole.height);
  glClearColor(static_cast<int>(Tag::kSky) / 255.0F, 0.5, 0.9, 1);
  glClearDepth(pass == Pass::kShadows ? 0 : render::kNearM / render::kFarM);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  size_t offset = 0;
  for (const Soup::Batch& batch : soup.batches) {
    UseProgram(pass, soup, batch);
    (batch.double_sided ? glDisable : glEnable)(GL_CULL_FACE);
    glDrawElements(GL_TRIANGLES,
                   static_cast<GLsizei>(3 * batch.triangles.size()),
                   GL_UNSIGNED_INT, reinterpret_cast<void*>(offset));
    offset += batch.triangles.size() * sizeof batch.triangles[0];
  }
  glFinish();
  Require(glGetError() == GL_NO_ERROR, "drawing failed");
}

LlvmpipePeer::LlvmpipePeer(int width, int height, int threads)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  setenv("GALLIUM_DRIVER", "llvmpipe", 1);
  // Zero rasterizes on the calling thread.
  setenv("LP_NUM_THREADS", std::to_string(threads == 1 ? 0 : threads).c_str(),
         1);
  constexpr int kAttributes[] = {OSMESA_PROFILE,
                                 OSMESA_CORE_PROFILE,
                                 OSMESA_CONTEXT_MAJOR_VERSION,
                                 4,
                                 OSMESA_CONTEXT_MINOR_VERSION,
                                 5,
                                 0};
  state.context = OSMesaCreateContextAttribs(kAttributes, nullptr);
  Require(
      OSMesaMakeCurrent(state.context, &state.window, GL_UNSIGNED_BYTE, 1, 1),
      "no OpenGL 4.5 context");
  reinterpret_cast<PFNGLCLIPCONTROLPROC>(OSMesaGetProcAddress("glClipControl"))(
      GL_LOWER_LEFT, GL_ZERO_TO_ONE);
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_GREATER);
  state.rgba.resize(4 * width * height);
  state.camera.Create(width, height, /*has_color=*/true);

  glActiveTexture(GL_TEXTURE1);
  state.sun.Create(kShadowPx, kShadowPx, /*has_color=*/false);
  for (const auto& [name, value] :
       {std::pair{GL_TEXTURE_MIN_FILTER, GL_LINEAR},
        {GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER},
        {GL_TEXTURE_WRAP_T, GL_CLAMP_TO_BORDER},
        {GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE},
        {GL_TEXTURE_COMPARE_FUNC, GL_GEQUAL}}) {
    glTexParameteri(GL_TEXTURE_2D, name, value);
  }
  glActiveTexture(GL_TEXTURE0);
}

LlvmpipePeer::~LlvmpipePeer() { OSMesaDestroyContext(state_->context); }

void LlvmpipePeer::Upload(const Soup& soup) {
  Target& target = soup.view.orthographic ? state_->sun : state_->camera;
  target.soup = &soup;
  std::vector<std::array<uint32_t, 3>> triangles;
  for (const Soup::Batch& batch : soup.batches) {
    triangles.insert(triangles.end(), batch.triangles.begin(),
                     batch.triangles.end());
    if (batch.texture != nullptr && !state_->textures.contains(batch.texture)) {
      state_->textures[batch.texture] = UploadTexture(*batch.texture);
    }
  }
  using Attributes = Soup::Attributes;
  glBindVertexArray(target.vertex_array);
  Fill(GL_ELEMENT_ARRAY_BUFFER, target.buffers[0], triangles);
  Fill(GL_ARRAY_BUFFER, target.buffers[1], soup.positions_m);
  SetAttribute(0, 3, GL_FLOAT, 0, 0);
  Fill(GL_ARRAY_BUFFER, target.buffers[2], soup.attributes);
  SetAttribute(1, 2, GL_FLOAT, sizeof(Attributes), offsetof(Attributes, uv));
  SetAttribute(2, 3, GL_FLOAT, sizeof(Attributes),
               offsetof(Attributes, normal));
  SetAttribute(3, 3, GL_FLOAT, sizeof(Attributes), offsetof(Attributes, color));
  Fill(GL_ARRAY_BUFFER, target.buffers[3], soup.tags);
  SetAttribute(4, 1, GL_UNSIGNED_BYTE, 0, 0);
  glFinish();
}

void LlvmpipePeer::DrawVisibility() {
  state_->Draw(Pass::kVisibility, state_->camera);
}

Labels LlvmpipePeer::ReadLabels() const {
  const render::Pinhole& size = state_->camera.soup->view.pinhole;
  Labels labels{std::vector<float>(size.width * size.height),
                std::vector<uint8_t>(size.width * size.height)};
  glPixelStorei(GL_PACK_ALIGNMENT, 1);
  glReadPixels(0, 0, size.width, size.height, GL_RED, GL_UNSIGNED_BYTE,
               labels.tags.data());
  glReadPixels(0, 0, size.width, size.height, GL_DEPTH_COMPONENT, GL_FLOAT,
               labels.depth_m.data());
  for (float& value : labels.depth_m) value = render::kNearM / value;
  return labels;
}

void LlvmpipePeer::DrawShadows() { state_->Draw(Pass::kShadows, state_->sun); }

void LlvmpipePeer::DrawColor() {
  state_->Draw(Pass::kColor, state_->camera);
  const render::Pinhole& size = state_->camera.soup->view.pinhole;
  glReadPixels(0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE,
               state_->rgba.data());
}

render::View SunView(const render::View& camera) {
  constexpr double kPxPerM = kShadowPx / kShadowSideM;
  const Vec3 forward = glm::transpose(camera.world_to_view)[2];
  return {.world_to_view =
              WorldToOptical(ToPose({.pitch_deg = -45, .yaw_deg = 30})),
          .eye_m = camera.eye_m + 0.4 * kShadowSideM * forward,
          .pinhole = {kShadowPx, kShadowPx, kPxPerM, kPxPerM, kShadowPx / 2.0,
                      kShadowPx / 2.0},
          .orthographic = true,
          .detail_px = kPxPerM};
}

}  // namespace roadlens::bench
