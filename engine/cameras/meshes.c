// Builds the meshes of cameras: a four-wide BVH over each one's triangles, split by the surface
// area heuristic, and the normals and UVs that shading interpolates.
#include "engine/cameras/presplit.h"
#include "engine/cameras/store.h"

#define MOST_TRIANGLES (TS_LEAF_TRIANGLES << 2 * (TS_MESH_LEVELS - 1))
#define MOST_FACES (MOST_TRIANGLES / TS_PIECES_PER_TRIANGLE)

// A corner whose normal makes a smaller cosine with its face's is on a sharp edge, and takes the
// face's normal. As in MuJoCo, a mesh with UVs keeps its normals regardless.
#define SMOOTH_COSINE 0.8f

static ts_vec3 corner_of(const ts_compiled *mj, int mesh, ptrdiff_t face, int k) {
  return ts_load3(mj->mesh_vert +
                  3 * ((ptrdiff_t)mj->mesh_vertadr[mesh] + mj->mesh_face[3 * face + k]));
}

// A bit for each sector that has a direction against the triangle's normal, or across it.
static int front_sectors(const ts_corners *t) {
  ts_vec3 normal = ts_cross(ts_sub(t->corner[1], t->corner[0]), ts_sub(t->corner[2], t->corner[0]));
  int sectors = 0;
  for (int sector = 0; sector < TS_SECTORS; sector++) {
    float most = 0.0f;  // over directions whose largest component has size 1
    for (int axis = 0; axis < 3; axis++) {
      float against = sector >> axis & 1 ? ts_pick(normal, axis) : -ts_pick(normal, axis);
      most += axis == sector / 8 ? against : ts_max(against, 0.0f);
    }
    sectors |= !(most < 0.0f) << sector;
  }
  return sectors;
}

typedef struct {
  ts_sah sah;
  const int *sectors;  // of each box; see front_sectors
  ts_bvh_node *nodes;  // from the mesh's root on
  int count;
  int first_triangle;
} hierarchy;

// Returns where to split a range of triangles, or `end` if it is too small to split.
static int halve(hierarchy *h, int begin, int end, int most) {
  return end - begin <= TS_LEAF_TRIANGLES / 2 ? end : ts_sah_split(&h->sah, begin, end, most);
}

// Each child has room for `most` triangles. Returns the node's index.
static int add_node(hierarchy *h, int begin, int end, int most) {
  int index = h->count++, middle = halve(h, begin, end, 2 * most);
  int cuts[] = {begin, halve(h, begin, middle, most), middle, halve(h, middle, end, most), end};
  ts_bvh_node *node = &h->nodes[index];
  for (int k = 0; k < 4; k++) {
    int count = cuts[k + 1] - cuts[k];
    ts_sah_enclose(&h->sah, cuts[k], cuts[k + 1], node, k);
    for (int i = cuts[k]; i < cuts[k + 1]; i++)
      node->kinds[k] |= h->sectors[h->sah.order[0][i].box];
    node->item[k] =
        (uint32_t)(count <= TS_LEAF_TRIANGLES ? 8 * (h->first_triangle + cuts[k]) + count
                                              : 8 * add_node(h, cuts[k], cuts[k + 1], most / 4));
  }
  return index;
}

// Writes a triangle for each piece, in the order of the leaves.
static ts_pieces build_mesh(ts_builder *b, int mesh, hierarchy *h, ts_triangle *triangles) {
  int count = b->mj->mesh_facenum[mesh], first = b->mj->mesh_faceadr[mesh];
  ts_corners *faces = ts_scratch(b, (size_t)count, sizeof *faces);
  for (int i = 0; i < count; i++) {
    for (int k = 0; k < 3; k++) faces[i].corner[k] = corner_of(b->mj, mesh, first + i, k);
  }
  ts_pieces pieces = ts_presplit(b, faces, count);
  int *sectors = ts_scratch(b, (size_t)pieces.count, sizeof *sectors);
  for (int i = 0; i < pieces.count; i++) sectors[i] = front_sectors(faces + pieces.triangle[i]);
  h->sectors = sectors;
  h->sah = ts_sah_begin(b, pieces.box, pieces.count);
  add_node(h, 0, pieces.count, MOST_TRIANGLES);
  for (int i = 0; i < pieces.count; i++) {
    int face = pieces.triangle[h->sah.order[0][i].box];
    const ts_vec3 *corner = faces[face].corner;
    triangles[i] = (ts_triangle){.corner = corner[0],
                                 .face = first + face,
                                 .first_edge = ts_sub(corner[1], corner[0]),
                                 .second_edge = ts_sub(corner[2], corner[0])};
  }
  return pieces;
}

void ts_make_meshes(ts_asset_maker *maker) {
  ts_builder *b = &maker->b;
  const ts_compiled *mj = b->mj;
  size_t faces = 0, meshes = (size_t)mj->nmesh;
  for (size_t mesh = 0; mesh < meshes; mesh++) faces += (size_t)mj->mesh_facenum[mesh];
  if (faces >= MOST_FACES)
    ts_stop(b, TS_UNSUPPORTED, "cameras take meshes of under %d faces in all", MOST_FACES);
  size_t room = faces * TS_PIECES_PER_TRIANGLE;
  const int32_t *uv = ts_asset_array(maker, "mesh_texcoordadr", TS_INT32, mj->nmesh);
  ts_render_mesh *made = ts_scratch(b, meshes, sizeof *made);
  ts_triangle *triangles = ts_scratch(b, room, sizeof *triangles);
  ts_bvh_node *nodes = ts_scratch(b, room / 2 + meshes, sizeof *nodes);  // 3 children or more each
  int root = 0, first = 0;
  for (int mesh = 0; mesh < mj->nmesh; mesh++) {
    hierarchy h = {.nodes = nodes + root, .first_triangle = first};
    ts_pieces pieces = build_mesh(b, mesh, &h, triangles + first);
    ts_aabb box = pieces.whole;
    made[mesh] = (ts_render_mesh){ts_scale(ts_add(box.low, box.high), 0.5f), root,
                                  ts_scale(ts_sub(box.high, box.low), 0.5f), uv[mesh] >= 0};
    root += h.count;
    first += pieces.count;
  }
  ts_upload_asset(maker, &maker->assets->mesh, made, sizeof *made * meshes);
  ts_upload_asset(maker, &maker->assets->node, nodes, sizeof *nodes * (size_t)root);
  ts_upload_asset(maker, &maker->assets->triangle, triangles, sizeof *triangles * (size_t)first);
}

typedef struct {
  const int32_t *face_normal, *face_uv, *uv_adr;
  const float *uv;
  int64_t uv_count;
} attributes;

static ts_face_attributes attributes_of(ts_asset_maker *maker, const attributes *source, int mesh,
                                        ptrdiff_t face) {
  const ts_compiled *mj = maker->b.mj;
  ts_vec3 corner = corner_of(mj, mesh, face, 0);
  float area;
  ts_vec3 flat = ts_direction(ts_cross(ts_sub(corner_of(mj, mesh, face, 1), corner),
                                       ts_sub(corner_of(mj, mesh, face, 2), corner)),
                              &area);
  ts_face_attributes own = {0};
  for (int k = 0; k < 3; k++) {
    int64_t normal = (int64_t)mj->mesh_normaladr[mesh] + source->face_normal[3 * face + k];
    ts_check_index(maker, "mesh_facenormal", normal, 0, mj->nmeshnormal);
    ts_vec3 smooth = ts_load3(mj->mesh_normal + 3 * normal);
    own.normal[k] =
        source->uv_adr[mesh] < 0 && ts_dot(smooth, flat) < SMOOTH_COSINE ? flat : smooth;
    if (source->uv_adr[mesh] < 0) continue;
    int64_t uv = (int64_t)source->uv_adr[mesh] + source->face_uv[3 * face + k];
    ts_check_index(maker, "mesh_facetexcoord", uv, 0, source->uv_count);
    own.uv[k] = (ts_vec2){source->uv[2 * uv], source->uv[2 * uv + 1]};
  }
  float uv_area = (own.uv[1].x - own.uv[0].x) * (own.uv[2].y - own.uv[0].y) -
                  (own.uv[1].y - own.uv[0].y) * (own.uv[2].x - own.uv[0].x);
  own.uv_per_metre = sqrtf(fabsf(uv_area) / ts_max(area, TS_MINVAL));
  return own;
}

void ts_make_faces(ts_asset_maker *maker) {
  const ts_compiled *mj = maker->b.mj;
  int64_t uv_count = ts_asset_size(maker, "nmeshtexcoord");
  ts_check_index(maker, "nmeshtexcoord", uv_count, 0, INT32_MAX);
  attributes source = {ts_asset_array(maker, "mesh_facenormal", TS_INT32, 3 * mj->nmeshface),
                       ts_asset_array(maker, "mesh_facetexcoord", TS_INT32, 3 * mj->nmeshface),
                       ts_asset_array(maker, "mesh_texcoordadr", TS_INT32, mj->nmesh),
                       ts_asset_array(maker, "mesh_texcoord", TS_FLOAT32, 2 * uv_count), uv_count};
  ts_face_attributes *faces = ts_scratch(&maker->b, (size_t)mj->nmeshface, sizeof *faces);
  for (int mesh = 0; mesh < mj->nmesh; mesh++) {
    for (ptrdiff_t i = 0, first = mj->mesh_faceadr[mesh]; i < mj->mesh_facenum[mesh]; i++)
      faces[first + i] = attributes_of(maker, &source, mesh, first + i);
  }
  ts_upload_asset(maker, &maker->assets->face, faces, sizeof *faces * (size_t)mj->nmeshface);
}
