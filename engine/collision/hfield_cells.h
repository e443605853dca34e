// The cells of a height field that lie under a geom, and a cheap test of their prisms against it.
#ifndef TS_ENGINE_COLLISION_HFIELD_CELLS_H
#define TS_ENGINE_COLLISION_HFIELD_CELLS_H

#include <assert.h>

#include "engine/collision/broad.h"
#include "engine/collision/prism.h"

#define TS_MOST_VISITS (1 << 22)  // to one pair's cells, so that a team's total fits an int

// A geom over a block of cells. Vectors have the field's axes, and start from the block's first
// corner at height 0. The geom lies within `round` swept along +-wide and +-deep.
typedef struct {
  ts_round round;
  ts_vec3 wide, deep;  // m; zero for a sphere or a capsule
  float lift;          // m, added to every height
  int candidate, field;
  int row, column;     // of the first cell
  int columns, cells;  // of the block
  int first_visit;     // the visits to the cells of earlier footprints
  int first_contact;   // the contacts found before this footprint's, or -1 until that is known
} ts_footprint;

// A prism that may touch its geom.
typedef struct TS_ALIGNED(8) {
  uint16_t slot;         // its footprint
  uint16_t side;         // of the cell's diagonal: 0 towards +y, 1 towards +x
  uint16_t row, column;  // from the block's first cell
} ts_suspect;

// A cell's corners from its first, anticlockwise: (0, 0), (x, 0), (x, y), (0, y).
typedef struct {
  ts_vec2 size;    // m
  ts_vec4 height;  // m
  ts_vec3 centre;  // m, of the geom
} ts_cell;

// m, how far the geom's core reaches from its centre, along a direction and times its length.
TS_FN float ts_footprint_reach(const ts_tables *m, const ts_footprint *f, ts_vec3 way) {
  float reach = f->round.half * fabsf(ts_dot(f->round.axis, way));
  if (!ts_has(m, TS_FEATURE_CONVEX)) return reach;
  return reach + fabsf(ts_dot(f->wide, way)) + fabsf(ts_dot(f->deep, way));
}

TS_FN void ts_bound_geom(ts_footprint *f, const ts_shape *ground, const ts_shape *geom) {
  ts_mat3 turn = ts_quat_to_mat(ts_local_quat(ground, geom->quat));
  ts_vec3 size = geom->size, half = size;
  if (geom->type == TS_GEOM_SPHERE) half = ts_zero3();
  if (geom->type == TS_GEOM_CAPSULE) half = ts_v3(0.0f, 0.0f, size.y);
  if (geom->type == TS_GEOM_CYLINDER) half = ts_v3(size.x, size.x, size.y);
  f->round.centre = ts_local_point(ground, geom->pos);
  f->round.axis = ts_column(turn, 2);
  f->round.half = half.z;
  f->round.radius = geom->type <= TS_GEOM_CAPSULE ? size.x : 0.0f;
  f->wide = ts_scale(ts_column(turn, 0), half.x);
  f->deep = ts_scale(ts_column(turn, 1), half.y);
}

// Returns false if the geom is clear of the field's bounding box. MuJoCo's rule for a margin is
// kept: the ground rises by all of it, the geom swells by half, and distances are between those
// two.
TS_FN bool ts_find_footprint(const ts_world *w, int candidate, ts_footprint *f) {
  const ts_tables *m = w->m;
  ts_pair pair = ts_candidate_pair(m, candidate);
  ts_shape ground = ts_shape_of(w, pair.geom1), geom = ts_shape_of(w, pair.geom2);
  ts_hfield field = m->hfield[ground.dataid];
  ts_bound_geom(f, &ground, &geom);
  ts_vec3 reach = ts_add(ts_abs3(f->wide), ts_abs3(f->deep));
  reach = ts_add_scaled(reach, ts_abs3(f->round.axis), f->round.half);
  reach = ts_add(reach, ts_v3(f->round.radius, f->round.radius, f->round.radius));
  ts_vec3 centre = f->round.centre, low = ts_sub(centre, reach), high = ts_add(centre, reach);
  f->lift = ts_pair_reach(m, pair);
  f->round.radius = fmaf(0.5f, f->lift, f->round.radius);
  f->candidate = candidate;
  f->field = ground.dataid;
  f->first_contact = -1;

  float middle_x = 0.5f * (float)field.columns, middle_y = 0.5f * (float)field.rows;  // cells
  f->column = ts_to_int(fmaf(low.x, field.per_metre.x, middle_x), 0, field.columns - 1);
  f->row = ts_to_int(fmaf(low.y, field.per_metre.y, middle_y), 0, field.rows - 1);
  f->columns = ts_to_int(fmaf(high.x, field.per_metre.x, middle_x), 0, field.columns - 1);
  f->columns += 1 - f->column;
  int rows = ts_to_int(fmaf(high.y, field.per_metre.y, middle_y), 0, field.rows - 1) + 1 - f->row;
  f->cells = f->columns * rows;
  f->round.centre.x = fmaf(middle_x - (float)f->column, field.cell.x, centre.x);
  f->round.centre.y = fmaf(middle_y - (float)f->row, field.cell.y, centre.y);
  return fabsf(centre.x) - reach.x <= middle_x * field.cell.x &&
         fabsf(centre.y) - reach.y <= middle_y * field.cell.y && low.z <= field.top + f->lift &&
         high.z >= field.bottom - f->lift && f->columns > 0 && rows > 0;
}

// A block with room for more contacts than a pair may have is visited in a scattered order, so that
// those which are kept carry the whole geom. The order runs over a power of two, with gaps.
TS_FN int ts_visits(const ts_footprint *f) {
  if (2 * f->cells <= TS_HFIELD_CONTACTS) return f->cells;
  return (int)ts_bits_float((ts_float_bits((float)f->cells) + 0x7fffffU) & 0x7f800000U);
}

// The cell of a visit, which is a gap if it is not below f->cells.
TS_FN uint32_t ts_visited_cell(const ts_footprint *f, int visit) {
  if (2 * f->cells <= TS_HFIELD_CONTACTS) return (uint32_t)visit;
  int period = ts_visits(f);
  uint32_t stride = (uint32_t)(0.618034f * (float)period) | 1U;  // the golden ratio spreads best
  return (uint32_t)visit * stride & (uint32_t)(period - 1);
}

// `row` and `column` count from the block's first cell.
TS_FN ts_cell ts_cell_at(const ts_tables *m, const ts_footprint *f, int row, int column) {
  const ts_hfield *field = &m->hfield[f->field];
  int stride = field->columns + 1;
  const float *height =
      m->hfield_height + field->adr + (f->row + row) * stride + f->column + column;
  ts_cell cell = {
      field->cell, ts_v4(height[0], height[1], height[stride + 1], height[stride]),
      ts_v3(fmaf(-(float)column, field->cell.x, f->round.centre.x),
            fmaf(-(float)row, field->cell.y, f->round.centre.y), f->round.centre.z - f->lift)};
  return cell;
}

// Whether the geom is wholly beyond a plane that is `gap` behind its centre, along `way` and times
// its length.
TS_FN bool ts_clear_of(const ts_tables *m, const ts_footprint *f, ts_vec3 way, float gap) {
  gap -= ts_footprint_reach(m, f, way);
  return gap > 0.0f && gap * gap > f->round.radius * f->round.radius * ts_dot(way, way);
}

// Tries the way from a top's middle to the geom's axis, levelled if it falls. The top's corners are
// the origin, b and c.
TS_FN bool ts_clear_of_corners(const ts_tables *m, const ts_footprint *f, ts_vec3 centre, ts_vec3 b,
                               ts_vec3 c) {
  ts_vec3 way = ts_add_scaled(centre, ts_add(b, c), -1.0f / 3);
  float along = ts_clamp(ts_dot(way, f->round.axis), -f->round.half, f->round.half);
  way = ts_add_scaled(way, f->round.axis, -along);
  way.z = ts_max(way.z, 0.0f);
  float farthest = ts_max(ts_max(ts_dot(way, b), ts_dot(way, c)), 0.0f);
  return ts_clear_of(m, f, way, ts_dot(way, centre) - farthest);
}

// Bit 0: the geom may touch the prism on the +y side of the diagonal. Bit 1: on the +x side.
TS_FN uint32_t ts_cell_suspects(const ts_tables *m, const ts_footprint *f, const ts_cell *cell) {
  float x = cell->size.x, y = cell->size.y;
  ts_vec4 h = cell->height;
  ts_vec3 from = ts_v3(cell->centre.x, cell->centre.y, cell->centre.z - h.x);
  float bare = fmaf(-0.5f, f->lift, f->round.radius);
  float lowest = cell->centre.z - ts_footprint_reach(m, f, ts_axis(2)) - bare;
  uint32_t suspects = 0;
  TS_UNROLL
  for (int side = 0; side < 2; side++) {
    ts_vec3 up = side ? ts_v3((h.x - h.y) * y, (h.y - h.z) * x, x * y)
                      : ts_v3((h.w - h.z) * y, (h.x - h.w) * x, x * y);
    ts_vec3 across = side ? ts_v3(-y, x, 0.0f) : ts_v3(y, -x, 0.0f);
    bool clear = lowest > ts_max(ts_max(h.x, h.z), side ? h.y : h.w) ||
                 ts_clear_of(m, f, up, ts_dot(up, from)) ||
                 ts_clear_of(m, f, across, ts_dot(across, from));
    ts_vec3 corner = side ? ts_v3(x, 0.0f, h.y - h.x) : ts_v3(0.0f, y, h.w - h.x);
    clear = clear || ts_clear_of_corners(m, f, from, corner, ts_v3(x, y, h.z - h.x));
    suspects |= clear ? 0U : 1U << side;
  }
  return suspects;
}

// The prism's corner b, its right angle, is the origin, and `centre` is the geom's from there.
TS_FN ts_field_prism ts_prism_at(const ts_tables *m, const ts_footprint *f, ts_suspect suspect,
                                 ts_vec3 *centre) {
  int row = suspect.row, column = suspect.column, side = suspect.side;
  const ts_hfield *field = &m->hfield[f->field];
  ts_cell cell = ts_cell_at(m, f, row, column);
  ts_vec4 h = cell.height;
  ts_vec3 corner = side ? ts_v3(cell.size.x, 0.0f, h.y) : ts_v3(0.0f, cell.size.y, h.w);
  ts_vec3 start = ts_sub(ts_v3(0.0f, 0.0f, h.x), corner);
  ts_vec3 end = ts_sub(ts_v3(cell.size.x, cell.size.y, h.z), corner);
  bool rim_y = f->row + row == (side ? 0 : field->rows - 1);
  bool rim_x = f->column + column == (side ? field->columns - 1 : 0);
  ts_field_prism prism = {side ? start : end, ts_zero3(), side ? end : start,
                          field->bottom - f->lift - corner.z,
                          (rim_y ? 1U : 0U) | (rim_x ? 2U : 0U)};
  *centre = ts_sub(cell.centre, corner);
  return prism;
}

// For a prism from ts_prism_at: whether a point, moved along the top's normal, meets the top.
TS_FN bool ts_under_top(const ts_field_prism *prism, ts_vec3 up, ts_vec3 point) {
  ts_vec3 on_plane = ts_add_scaled(point, up, -ts_dot(up, point));
  float u = on_plane.x * prism->c.y, v = on_plane.y * prism->a.x;  // shares of the legs, times area
  float area = prism->a.x * prism->c.y;  // negative: the legs have opposite signs
  return u <= 0.0f && v <= 0.0f && u + v >= area;
}

#endif
