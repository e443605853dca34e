// A model as the step reads it: sizes, options, flat tables and the memory plan.
// Conversion, upload and freeing all expand the lists here, so a new table is one new row.
#ifndef TS_MODELS_TABLES_H
#define TS_MODELS_TABLES_H

#include "linalg/tiled.h"

// A recording hashes the tables as bytes, so their records must have no padding.
#ifndef __CUDACC_RTC__
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#endif
#include "models/actuator_kinds.h"
#include "models/bvh.h"
#include "models/kinds.h"
#include "models/rays.h"
#include "models/sensors.h"
#include "models/sleep.h"
#include "solver/nodes.h"
#ifndef __CUDACC_RTC__
#pragma GCC diagnostic pop
#endif
#include "models/per_world.h"
#include "models/plan.h"
#include "models/rules.h"

// clang-format off

// Sizes that are mjModel's.
#define TS_COPIED_SIZES(X) \
  X(nq) X(nv) X(nu) X(na) X(nactuator) X(nout) X(nbody) X(njnt) X(ngeom) X(nsite) X(ncam) \
  X(nmocap) X(npair) X(neq) X(ntendon) X(nsensor) X(nsensordata) X(nC) X(nhistory)

#define TS_BUILT_SIZES(X) \
  X(nM)                 /* entries of M: each dof with itself and its ancestors */ \
  X(ntile)              /* tiles of dofs */ \
  X(ndof_node)          /* nodes of dofs, or 0 if the model is not solved by islands */ \
  X(most_blocks)        /* of the islands' Hessian, with its fill-in */ \
  X(most_dual_rows)     /* up to which float64 solves the dual problem; 0 for never */ \
  X(widest_tree)        /* dofs of the largest tree */ \
  X(nsleeper)           /* trees, in a model with the flag sleep; else 0 */ \
  X(ntie)               /* this and the next two count the records of models/sleep.h */ \
  X(nheld_sensor) \
  X(nheld_actuator) \
  X(nlevel)             /* depth of the body tree, without the world */ \
  X(nstaged)            /* rotations that fast memory buffers for coalesced stores */ \
  X(nstatic)            /* geoms whose poses are in the tables; 0 in a small model */ \
  X(nposed)             /* the other geoms, whose poses a step computes */ \
  X(ngeom_row)          /* rows of geom_xpos and geom_xmat: ngeom, or nposed in a batch that drops both */ \
  X(ncandidate)         /* geom pairs that are listed, with their parts */ \
  X(nnear)              /* near pairs that fast memory holds; 0 in a small model, which lists all */ \
  X(nnear_key)          /* and that a world can sort at a time */ \
  X(ncollider)          /* posed geoms whose unlisted pairs a step searches for */ \
  X(pair_types)         /* a bit for each TS_PAIR_* that has a pair, listed or not */ \
  X(solid_partners)     /* a bit for each type of geom that is first in a TS_PAIR_SOLID */ \
  X(nconvex_pair)       /* pairs of the type TS_PAIR_CONVEX, listed or not */ \
  X(nexclude)           /* pairs of bodies that do not collide */ \
  X(noverride)          /* rows of the pair tables after the model's own; see ts_override_row */ \
  X(nmoment)            /* entries of actuator_moment and then ten_J */ \
  X(nlate)              /* actuator outputs that are computed after collision: all or none */ \
  X(nadhesion)          /* actuators with a body transmission */ \
  X(nsource)            /* constraints with quads, other than contacts */ \
  X(nmetric_source)     /* the last of those, which are terms of the discrete metric */ \
  X(nsegment)           /* of spatial tendons, from one site to the next */ \
  X(npull)              /* their straight pieces whose ends can move apart */ \
  X(ndamped)            /* entries of M that an actuator or tendon damps */ \
  X(nspinner)           /* free bodies whose gyroscopic force is implicit */ \
  X(nfluid)             /* shapes that the fluid acts on */ \
  X(ninverse)           /* entries of the inverse of M, where an option needs it */ \
  X(ncamera)            /* ncam if a sensor uses a camera, else 0 */ \
  X(nrange_ray)         /* rays of all rangefinders */ \
  X(ntaxel)             /* vertices of all tactile sensors */ \
  X(ndelay_line)        /* sensors with a history */ \
  X(nsensed_force)      /* row forces that are kept for sensors */ \
  X(ngauge)             /* distinct sums that force and torque sensors read */ \
  X(ngauged)            /* bodies in those sums */ \
  X(ngauged_tendon)     /* ntendon if those sums take in tendons, else 0 */ \
  X(ncutoff)            /* sensors with a cutoff */ \
  X(nsensor_scratch)    /* words that sensors work in, at nconmax contacts */ \
  X(sensor_types_low)   /* a bit for each TS_SENS_* in use; see ts_sensor_types */ \
  X(sensor_types_high) \
  X(frame_objects)      /* a bit for each TS_OBJ_* whose pose or motion is sensed */ \
  X(frame_references)   /* and for each that it is taken relative to */ \
  X(touch_shapes)       /* a bit for each TS_GEOM_* that a touch sensor's site has */ \
  X(contact_objects)    /* a bit for each TS_OBJ_* that is a contact sensor's first object */ \
  X(contact_reductions) /* a bit for each TS_REDUCE_* in use */ \
  X(contact_net_parts)  /* the TS_PART_* that contact sensors read with netforce */ \
  X(contact_slot_parts) /* and with any other reduction */ \
  X(nray_target)        /* geoms that rays can hit */ \
  X(nposed_target)      /* those that are not static, which come first */ \
  X(posed_groups)       /* a bit for each geom group among them */ \
  X(nconmax)            /* contacts a world can hold */ \
  X(njmax)              /* constraint rows a world can hold */

// The options that are on or off.
#define TS_SWITCHES(X) \
  X(warmstart) X(passive) X(springs) X(dampers) X(gravcomp) X(actuation) X(unit_rows) X(multiccd) \
  X(tendon_armature) X(tendon_force_limits) \
  X(implicit_damping)   /* the integrator solves with M - h dforce/dqvel */ \
  X(unsymmetric)        /* and that matrix has the derivatives of the bias or fluid forces */ \
  X(rk4) \
  X(discrete)           /* see engine/dynamics/metric.h */ \
  X(metric_moments)     /* actuators and tendons are in its metric */ \
  X(resolved_rows)      /* its refsafe: see ts_discrete_softness */ \
  X(welded_free_bodies) /* some of the nspinner bodies carry others */ \
  X(voltage_gains)      /* DC motors' controllers give volts, as in MuJoCo 3.11 */ \
  X(surfacevel) X(adhesion) /* some geom or pair has it */ \
  X(diagexact) X(speculative) \
  X(settles)            /* only the clock changes while all trees sleep */ \
  X(carried_trees)      /* with the flag sleep, some tree is jointed to a mocap body */ \
  X(mesh_sites)         /* a sensor uses the shape of a mesh site */ \
  X(sensed_sites)       /* a distance or an enclosure is that of a site */ \
  X(enclosures)         /* some insidesite sensor has `enclosed` */ \
  X(series)             /* the option solmix is series */ \
  X(float64)            /* see engine/float64/ */ \
  X(refines)            /* float64 takes a round of iterative refinement */ \
  X(lacks_float64)           /* the model needs float64, but is stepped in float32 */ \
  X(sweep)              /* sweep and prune finds the pairs of two colliders */ \
  X(midphase)           /* only sets the order of the noslip pass */

// Tables worked out at load: type, name.
#define TS_BUILT_TABLES(X) \
  X(float,    start_qpos)       /* the state and inputs that a reset restores; poses only of a keyframe */ \
  X(float,    start_qvel) \
  X(float,    start_act) \
  X(double,   start_history) \
  X(float,    start_ctrl) \
  X(float,    start_mocap_pos) \
  X(float,    start_mocap_quat) \
  X(uint8_t,  start_eq_active) \
  X(int,      body_depth)       /* 0 for the world */ \
  X(int,      body_end)         /* a body's subtree is the bodies from it up to this one */ \
  X(int,      dof_role)         /* TS_DOF_* */ \
  X(ts_span,  dof_tree)         /* the dofs of its tree */ \
  X(int,      body_derivative)  /* TS_DERIVATIVE_* */ \
  X(int,      body_fluidadr)    /* [nbody + 1] into fluid_shape */ \
  X(ts_spatial, surface_motion) /* geom_surfacevel, angular part first */ \
  X(int,      dof_limit_qposadr) /* of a limited hinge or slide, else -1 */ \
  X(uint32_t, M_entry)          /* row << 16 | column; by row, in rising column */ \
  X(int,      M_diagonal)       /* [nv] */ \
  X(int,      M_export)         /* [nC] where each of MuJoCo's entries is in ours */ \
  X(int,      M_tile_adr)       /* see ts_inertia for this and the next three */ \
  X(int,      M_strip_adr)      /* the same, in a GPU's layout */ \
  X(int,      M_across_num) \
  X(uint32_t, M_across) \
  X(ts_span,  tile_span) \
  X(int,      tile_pattern)     /* M's */ \
  X(uint32_t, dof_mask)         /* [nbody + nsource][ntile]: the dofs that move each, or that it has */ \
  X(ts_node,  dof_node) \
  X(int,      dof_nodeid) \
  X(int,      chain_adr)        /* into chain: for each row of dof_mask, and then see ts_nodes */ \
  X(ts_piece, chain) \
  X(ts_source, source) \
  X(ts_tree,  tree)             /* this and the next eight only with the flag sleep */ \
  X(int,      body_tree)        /* a tree, or TS_TREE_* */ \
  X(int,      geom_tree) \
  X(int,      dof_treeid) \
  X(float,    dof_length)       /* m, or 1 for a slide */ \
  X(int,      source_tree)      /* one of the trees that each source acts on */ \
  X(ts_tie,   tie) \
  X(ts_held_sensor, held_sensor) \
  X(ts_held_actuator, held_actuator) \
  X(ts_segment, segment)        /* sorted by kind */ \
  X(int,      segment_adr)      /* [ntendon + 1] into segment_length; a fixed tendon has none */ \
  X(float,    ten_J_coef)       /* for each entry of ten_J: a fixed tendon's, else 0 */ \
  X(int,      pull_term_adr)    /* for each entry of ten_J, into pull_term */ \
  X(int,      pull_term)        /* 2 * pull, plus 1 if the dof moves its far end and not its near */ \
  X(ts_pair,  candidate)        /* by pair type, then by geom index */ \
  X(ts_pair,  explicit_pair)    /* [npair]; this and the next only with speculative */ \
  X(float,    mesh_thinnest)    /* [nmesh] m, the least half extent of its bounding box */ \
  X(ts_geom_filter, geom_filter) \
  X(uint32_t, exclude_signature) /* sorted, like the next; see ts_signature */ \
  X(uint32_t, pair_signature)   /* of the explicit pairs' geoms */ \
  X(uint8_t,  geom_pair_type)   /* see ts_pair_type_of */ \
  X(int,      slot_geom)        /* the posed geoms, then the static; this and the next four only with nstatic */ \
  X(int,      geom_slot) \
  X(ts_vec4,  static_xpos)      /* [ngeom] m; w is not used */ \
  X(ts_quat,  static_xquat) \
  X(ts_bvh_node, bvh_node) \
  X(ts_geom_bound, collider) \
  X(int,      hull_vertadr)     /* [nmesh] into hull_vert, which begins with the unit cube */ \
  X(int,      hull_celladr)     /* [nmesh] into hull_cell */ \
  X(int,      hull_resolution)  /* [nmesh] see ts_direction_cell */ \
  X(int,      hull_cell)        /* where each cell of directions begins in hull_candidate */ \
  X(ts_vec4,  hull_candidate)   /* m, a vertex; w holds the bits of its number in its hull */ \
  X(ts_vec4,  hull_vert)        /* m, geom frame */ \
  X(int,      hull_fanadr)      /* for each vertex, into the next three */ \
  X(int,      hull_fan_face)    /* the faces around a vertex */ \
  X(int,      hull_fan_vert)    /* and the far end of one edge of each */ \
  X(int,      hull_partner)     /* and TS_HULL_PARTNERS of its corners; the vertex itself for none */ \
  X(ts_vec4,  hull_face_normal) /* unit, outwards */ \
  X(int,      hull_corneradr)   /* for each face, into hull_corner */ \
  X(ts_vec3,  hull_corner)      /* m, a face's corners, clockwise from outside */ \
  X(int,      ray_root)         /* [nmesh] into ray_node */ \
  X(ts_ray_node, ray_node) \
  X(ts_ray_face, ray_face) \
  X(ts_vec3,  ray_vert)         /* m, geom frame */ \
  X(ts_sensor, sensor)          /* by group, then by type */ \
  X(int,      body_touchadr)    /* [nbody + 1] into the touch sensors, which are sorted by body */ \
  X(ts_geom_roles, geom_roles)  /* [contact sensors / 32, rounded up][ngeom] */ \
  X(ts_gauge, gauge) \
  X(int,      gauged_body) \
  X(int,      segment_tendon)   /* only with ngauged_tendon */ \
  X(int,      site_dataid)      /* this and the next four only with mesh_sites */ \
  X(ts_vec3,  site_mesh_pos)    /* m: with the next, its mesh's frame in the site's */ \
  X(ts_quat,  site_mesh_quat) \
  X(int,      site_faceadr)     /* [nsite + 1] into site_face */ \
  X(ts_vec4,  site_face)        /* of its hull: the outward normal, and the offset (m) along it */ \
  X(ts_range_ray, range_ray) \
  X(ts_taxel, taxel) \
  X(ts_delay_line, delay_line) \
  X(ts_hfield, hfield) \
  X(float,    hfield_height)    /* m, laid out as hfield_data */ \
  X(float,    hfield_ceiling)   /* m; see TS_CEILING_LEVELS */ \
  X(ts_vec2,  ctrl_clamp)       /* [nu] as the step applies it: infinite where it does not */ \
  X(ts_vec2,  ctrl_range)       /* [nu] for random controls: infinite where unlimited */ \
  X(uint8_t,  actuator_on)      /* [nactuator] neither its group nor actuation is disabled */ \
  X(int,      output_actuator)  /* [nout] */ \
  X(ts_actuator, actuator)      /* this and the next five only with TS_FEATURE_ACTIVATION */ \
  X(ts_activation, activation)  /* [na] */ \
  X(ts_ctrl_history, ctrl_history) /* [nactuator], like the next */ \
  X(ts_shared_limit, shared_limit) \
  X(int,      tendon_output)    /* the outputs that act on limited tendons, by tendon */ \
  X(int,      adhesion_actuator) /* [nadhesion] */ \
  X(int,      moment_adr)       /* [nout + ntendon + 1]: actuators' rows, then tendons' */ \
  X(int,      moment_row)       /* the row that holds each one's entries: its own, or its tendon's */ \
  X(int,      moment_dof)       /* [nmoment], rising within a row */ \
  X(int,      dof_moment_adr)   /* [2 nv + 1] into dof_moment: each dof's actuators, then tendons */ \
  X(ts_moment_entry, dof_moment) \
  X(int,      damped_entry)     /* [ndamped] into M */ \
  X(int,      damped_adr)       /* [ndamped + 1] into damped_term */ \
  X(ts_damping_term, damped_term) \
  X(int,      free_body)

// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared
#define TS_DECLARE_SIZE(name) TS_BAKE(int, size, name)
#define TS_DECLARE_SWITCH(name) TS_BAKE(bool, opt, name)
#define TS_DECLARE_COPIED(type, name, count) const type *name;
#define TS_DECLARE_BUILT(type, name) const type *name;
// NOLINTEND(bugprone-macro-parentheses)

// MuJoCo's disable flags are applied at load, to the tables or to these.
typedef struct ts_options {
  double clock_step;  // s; the clock adds this in double precision, so it does not drift
  double start_time;
  float timestep;
  ts_vec3 gravity, wind;
  ts_vec3 magnetic;
  TS_DECLARE_SWITCH(energy)  // the flag is set, or a sensor needs it
  float impratio;
  float tolerance;          // in the cost's own units
  float most_cancellation;  // see ts_pivot_is_lost
  float least_jam;          // see ts_is_jammed
  float least_timeconst;    // s, of a solref
  float sleep_tolerance;    // m/s
  int iterations, ls_iterations;
  bool starts_at_key;  // and not at qpos0
  TS_SWITCHES(TS_DECLARE_SWITCH)
  TS_BAKE(int, opt, noslip_iterations)
  TS_BAKE(int, opt, fricmix)  // TS_FRICMIX_*
  float noslip_tolerance;  // in the cost's own units, or with trace_tolerance over the trace of M
} ts_options;

typedef struct ts_tables {
  TS_COPIED_SIZES(TS_DECLARE_SIZE)
  TS_BUILT_SIZES(TS_DECLARE_SIZE)
  TS_DECLARE_SIZE(features)
  TS_BAKE_INTS(pair_type_adr, TS_NPAIR_TYPE + 1)  // into candidate
  TS_BAKE_INTS(sensor_group_adr, TS_NSENSE + 1)   // into sensor
  int most_fixed_rows;                // of all constraints but contacts, if all were active
  TS_DECLARE_SIZE(most_contact_rows)  // of any one contact
  ts_options opt;
  ts_rules rule;
  ts_plan plan;
  TS_DECLARE_SIZE(skipped_outputs)  // derived fields that steps do not write; see engine/outputs.h
  TS_DECLARE_SIZE(added_outputs)    // and the extra ones that they do write
  TS_COPIED_TABLES(TS_DECLARE_COPIED)
  TS_BUILT_TABLES(TS_DECLARE_BUILT)
  TS_PER_WORLD_TABLES(TS_DECLARE_PER_WORLD)

  // These are zero unless a batch varies a field; see variables.h.
  TS_BAKE_INTS(stride, TS_NPER_WORLD)  // entries from one world's copy to the next; 0 if shared
  const struct ts_set_const_plan *set_const;
} ts_tables;

TS_FN bool ts_is_static(const ts_tables *m, int geom) {
  return m->nstatic && m->geom_slot[geom] >= m->nposed;
}

TS_FN ts_pose ts_static_pose(const ts_tables *m, int geom) {
  return ts_pose_of(ts_xyz(m->static_xpos[geom]), m->static_xquat[geom]);
}

TS_FN bool ts_dof_moves_body(const ts_tables *m, int dof, int body) {
  int carried = m->dof_bodyid[dof];
  return carried <= body && body < m->body_end[carried];
}

#endif
