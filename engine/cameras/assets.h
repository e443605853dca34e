// What cameras read beside the step's tables: visual fields, meshes and textures. A batch makes
// them when they are first needed, and all its cameras share them.
#ifndef TS_ENGINE_CAMERAS_ASSETS_H
#define TS_ENGINE_CAMERAS_ASSETS_H

#include "engine/geom_poses.h"

#define TS_TEXTURE_ROLES 10  // the columns of mat_texid
#define TS_ROLE_RGB 1

// Type, name, member of mjModel, its count, width, and whether it can vary by world.
// clang-format off
#define TS_VISUALS(X) \
  X(float,   geom_rgba,          geom_rgba,              ngeom,  4, true) \
  X(int32_t, geom_matid,         geom_matid,             ngeom,  1, true) \
  X(int32_t, geom_castshadow,    geom_castshadow,        ngeom,  1, false) \
  X(float,   mat_rgba,           mat_rgba,               nmat,   4, true) \
  X(float,   mat_emission,       mat_emission,           nmat,   1, true) \
  X(float,   mat_specular,       mat_specular,           nmat,   1, true) \
  X(float,   mat_shininess,      mat_shininess,          nmat,   1, true) \
  X(int32_t, mat_texid,          mat_texid,              nmat,   TS_TEXTURE_ROLES, true) \
  X(float,   mat_texrepeat,      mat_texrepeat,          nmat,   2, true) \
  X(int32_t, mat_texuniform,     mat_texuniform,         nmat,   1, true) \
  X(float,   cam_fovy,           cam_fovy,               ncam,   1, true) \
  X(float,   cam_intrinsic,      cam_intrinsic,          ncam,   4, true) \
  X(float,   cam_sensorsize,     cam_sensorsize,         ncam,   2, true) \
  X(int32_t, light_mode,         light_mode,             nlight, 1, false) \
  X(int32_t, light_bodyid,       light_bodyid,           nlight, 1, false) \
  X(int32_t, light_targetbodyid, light_targetbodyid,     nlight, 1, false) \
  X(int32_t, light_type,         light_type,             nlight, 1, true) \
  X(int32_t, light_active,       light_active,           nlight, 1, true) \
  X(int32_t, light_castshadow,   light_castshadow,       nlight, 1, true) \
  X(float,   light_pos,          light_pos,              nlight, 3, true) \
  X(float,   light_dir,          light_dir,              nlight, 3, true) \
  X(float,   light_pos0,         light_pos0,             nlight, 3, true) \
  X(float,   light_poscom0,      light_poscom0,          nlight, 3, true) \
  X(float,   light_dir0,         light_dir0,             nlight, 3, true) \
  X(float,   light_ambient,      light_ambient,          nlight, 3, true) \
  X(float,   light_diffuse,      light_diffuse,          nlight, 3, true) \
  X(float,   light_specular,     light_specular,         nlight, 3, true) \
  X(float,   light_attenuation,  light_attenuation,      nlight, 3, true) \
  X(float,   light_cutoff,       light_cutoff,           nlight, 1, true) \
  X(float,   light_exponent,     light_exponent,         nlight, 1, true) \
  X(int32_t, headlight_active,   vis.headlight.active,   one,    1, true) \
  X(float,   headlight_ambient,  vis.headlight.ambient,  one,    3, true) \
  X(float,   headlight_diffuse,  vis.headlight.diffuse,  one,    3, true) \
  X(float,   headlight_specular, vis.headlight.specular, one,    3, true)
// clang-format on

#define TS_DECLARE_VISUAL(type, name, ...) TS_VISUAL_##name,
enum { TS_VISUALS(TS_DECLARE_VISUAL) TS_NVISUAL };

typedef struct {
  const void *data;
  size_t stride;  // words from one world's values to the next's; 0 while all share them
} ts_visual;

// In the values of light_type and tex_type.
enum { TS_LIGHT_SPOT, TS_LIGHT_DIRECTIONAL, TS_LIGHT_POINT };
enum { TS_TEXTURE_2D, TS_TEXTURE_CUBE, TS_TEXTURE_SKYBOX };

// A mesh's BVH is also made of ts_bvh_node, but is not an implicit heap. For a leaf, `item` is 8
// times its first triangle plus their count. For any other child it is 8 times its node's index,
// counted from the mesh's root. `kinds` has a bit for each sector from which a ray can meet the
// front of one of the child's triangles, so back faces are culled a subtree at a time.
#define TS_LEAF_TRIANGLES 4
#define TS_MESH_LEVELS 14  // at most

// Directions fall into sectors, by their largest component and the signs of all three.
#define TS_SECTORS 24

TS_FN int ts_sector_of(ts_vec3 direction) {
  int axis = ts_largest_axis(ts_abs3(direction));
  return 8 * axis + (direction.x < 0.0f) + 2 * (direction.y < 0.0f) + 4 * (direction.z < 0.0f);
}

typedef struct TS_ALIGNED(16) {
  ts_vec3 centre;  // m, of its AABB
  int root;        // in `node`
  ts_vec3 half;    // m
  int has_uv;
} ts_render_mesh;

typedef struct TS_ALIGNED(16) {
  ts_vec3 corner;  // m, mesh frame
  int face;        // in `face`
  ts_vec3 first_edge;
  int unused;
  ts_vec3 second_edge;
  int unused_too;
} ts_triangle;

// What shading interpolates between a triangle's corners.
typedef struct TS_ALIGNED(16) {
  ts_vec3 normal[3];
  ts_vec2 uv[3];
  float uv_per_metre;
} ts_face_attributes;

// One level of a texture's mipmap. Its faces follow each other, each with its first row first.
typedef struct TS_ALIGNED(16) {
  size_t adr;  // in `texel`
  int width, height;
} ts_mip_level;

typedef struct TS_ALIGNED(16) {
  int type;
  int faces;  // 6, or 1 for a 2D texture and for a cube whose faces are alike
  int first_level, levels;
} ts_texture;

typedef struct {
  int ngeom, nmat, ncam, nlight, one;
  ts_visual visual[TS_NVISUAL];
  const ts_render_mesh *mesh;
  const ts_bvh_node *node;
  const ts_triangle *triangle;
  const ts_face_attributes *face;
  int ntex, skybox;  // the skybox's texture, or -1
  const ts_texture *texture;
  const ts_mip_level *level;
  const uint32_t *texel;  // red in the low byte
} ts_assets;

// TS_VISUAL(assets, world, name, i) points at entry i of a visual field, as that world has it.
#define TS_VISUAL(assets, world, name, i) ts_visual_##name(assets, world, i)

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define TS_DEFINE_VISUAL(type, name, member, count, width, varies)                    \
  TS_FN const type *ts_visual_##name(const ts_assets *assets, int world, int i) {     \
    ts_visual own = assets->visual[TS_VISUAL_##name];                                 \
    return (const type *)own.data + own.stride * (size_t)world + (size_t)i * (width); \
  }
// NOLINTEND(bugprone-macro-parentheses)
TS_VISUALS(TS_DEFINE_VISUAL)

// A geom's material, or -1. An id that names no material counts as none.
TS_FN int ts_material_of(const ts_assets *assets, int world, int geom) {
  int material = *TS_VISUAL(assets, world, geom_matid, geom);
  return material >= 0 && material < assets->nmat ? material : -1;
}

// As for mj_ray, a geom is invisible if its alpha is 0. Its material's alpha goes before its own.
TS_FN bool ts_is_shown(const ts_world *w, const ts_assets *assets, int geom) {
  int material = ts_material_of(assets, w->index, geom);
  const float *rgba = material < 0 ? TS_VISUAL(assets, w->index, geom_rgba, geom)
                                   : TS_VISUAL(assets, w->index, mat_rgba, material);
  return rgba[3] != 0.0f && !ts_geom_is_absent(w, geom);
}

#endif
