// Geoms' bounding boxes, and the four-wide BVH of the static geoms, built top down by the surface
// area heuristic.
#include "models/mujoco_enums.h"
#include "models/sah.h"

_Static_assert(TS_MAX_GEOMS <= 1 << 2 * TS_BVH_LEVELS, "every geom needs a leaf");

static ts_aabb mesh_box(const ts_compiled *mj, int mesh) {
  ts_aabb box = ts_empty_aabb();
  for (ptrdiff_t i = 0; i < mj->mesh_vertnum[mesh]; i++) {
    ts_vec3 vertex = ts_load3(mj->mesh_vert + 3 * (mj->mesh_vertadr[mesh] + i));
    box = ts_aabb_with_point(box, vertex);
  }
  return box;
}

static ts_aabb hfield_box(const ts_compiled *mj, ptrdiff_t id) {
  const double *size = mj->hfield_size + 4 * id;
  ts_aabb box = {ts_v3((float)-size[0], (float)-size[1], (float)-size[3]), ts_from_doubles(size)};
  for (int i = 0; i < mj->hfield_nrow[id] * mj->hfield_ncol[id]; i++) {
    float height = mj->hfield_data[mj->hfield_adr[id] + i] * (float)size[2];
    box.low.z = ts_min(height, box.low.z);
    box.high.z = ts_max(height, box.high.z);
  }
  return box;
}

ts_aabb ts_asset_box(const ts_compiled *mj, int type, int id) {
  return type == TS_GEOM_MESH ? mesh_box(mj, id) : hfield_box(mj, id);
}

// `meshes` holds the box of each mesh.
static ts_geom_bound bound_of(const ts_builder *b, const ts_aabb *meshes, int g) {
  const ts_tables *m = b->m;
  int type = m->geom_type[g], id = m->geom_dataid[g];
  ts_vec3 centre = ts_zero3(), half = ts_solid_half_sides(type, m->geom_size[g]);
  if (type == TS_GEOM_MESH || type == TS_GEOM_HFIELD) {
    ts_aabb box = type == TS_GEOM_MESH ? meshes[id] : hfield_box(b->mj, id);
    centre = ts_scale(ts_add(box.low, box.high), 0.5f);
    half = ts_scale(ts_sub(box.high, box.low), 0.5f);
  }
  // Twice the cutoff, since near a corner the narrow phase may measure along a face's normal.
  float spare = 2.0f * (m->geom_cull_radius[g] - (float)b->mj->geom_rbound[g]);
  return (ts_geom_bound){centre, g, ts_add(half, ts_v3(spare, spare, spare)),
                         m->body_weldid[m->geom_bodyid[g]]};
}

typedef struct {
  int kinds;
  uint32_t item;
} leaf;

typedef struct {
  leaf *leaves;
  ts_sah sah;
  ts_bvh_node *nodes;
} bvh_builder;

// Each child has room for `most` leaves.
static void fill_node(bvh_builder *h, int index, int begin, int end, int most) {
  if (end - begin <= 4) most = 1;
  int middle = ts_sah_split(&h->sah, begin, end, 2 * most);
  int cuts[] = {begin, ts_sah_split(&h->sah, begin, middle, most), middle,
                ts_sah_split(&h->sah, middle, end, most), end};
  ts_bvh_node *node = &h->nodes[index];
  for (int k = 0; k < 4; k++) {
    if (cuts[k] == cuts[k + 1]) continue;
    ts_sah_enclose(&h->sah, cuts[k], cuts[k + 1], node, k);
    for (int i = cuts[k]; i < cuts[k + 1]; i++) {
      const leaf *own = &h->leaves[h->sah.order[0][i].box];
      node->kinds[k] |= own->kinds;
      node->item[k] = i == cuts[k] ? own->item : TS_BVH_NO_GEOM;
    }
    if (node->item[k] == TS_BVH_NO_GEOM)
      fill_node(h, 4 * index + 1 + k, cuts[k], cuts[k + 1], most / 4);
  }
}

// The static geoms that collide or that rays see. Returns their number.
static int list_leaves(ts_builder *b, const ts_aabb *meshes, leaf *leaves, ts_aabb *boxes) {
  const ts_tables *m = b->m;
  int count = 0, target = m->nposed_target;
  for (int g = 0; g < m->ngeom; g++) {
    if (!ts_is_static(m, g)) continue;
    ts_pose pose = ts_static_pose(m, g);
    boxes[count] = ts_aabb_of(bound_of(b, meshes, g), pose.pos, pose.quat, 0.0f);
    leaf own = {.kinds = ts_collides(b->mj, g) ? TS_BVH_COLLIDES : 0, .item = (uint32_t)g};
    if (target < m->nray_target && m->ray_target[target].geom == g) {
      own.kinds |= m->ray_target[target].kinds & ~TS_RAY_STATIC;
      own.item |= (uint32_t)target++ << 16;
    }
    if (own.kinds) leaves[count++] = own;
  }
  return count;
}

static void build_static_bvh(ts_builder *b, const ts_aabb *meshes) {
  size_t room = (size_t)b->m->nstatic;
  bvh_builder h = {.leaves = ts_scratch(b, room, sizeof(leaf))};
  ts_aabb *boxes = ts_scratch(b, room, sizeof *boxes);
  int count = list_leaves(b, meshes, h.leaves, boxes);
  h.sah = ts_sah_begin(b, boxes, count);
  // Adds levels until the leaves fill at most three quarters of the tree, so that the splits have
  // some choice.
  int most = 1, nodes = 1;
  for (int level = 1; level < TS_BVH_LEVELS && 3 * most < count; level++) {
    most *= 4;
    nodes += most;
  }
  h.nodes = TS_NEW_TABLE(b, bvh_node, nodes);
  fill_node(&h, 0, 0, count, most);
}

void ts_build_bvh(ts_builder *b) {
  const ts_compiled *mj = b->mj;
  ts_tables *m = b->m;
  TS_NEW_TABLE(b, geom_growth, 1);
  if (!m->nnear) return;
  ts_aabb *meshes = ts_scratch(b, (size_t)mj->nmesh, sizeof *meshes);
  for (int mesh = 0; mesh < mj->nmesh; mesh++) meshes[mesh] = mesh_box(mj, mesh);
  ts_geom_bound *colliders = TS_NEW_TABLE(b, collider, m->ncollider);
  for (int g = 0, count = 0; count < m->ncollider; g++) {
    if (ts_is_collider(b, g)) colliders[count++] = bound_of(b, meshes, g);
  }
  if (m->nstatic) build_static_bvh(b, meshes);
}
