// tilestep: steps many copies of one MuJoCo model, with the same bits on a CPU and a GPU.
//
// No function prints or exits, and the only global state is which MuJoCo is in use. A model never
// changes once loaded, so threads may share it. A batch belongs to one thread at a time. `error`
// may be NULL. `stream` is a cudaStream_t (NULL for the default stream); a CPU batch ignores it,
// and has finished its work when a call returns.
#ifndef TILESTEP_H
#define TILESTEP_H

#include <stddef.h>
#include <stdint.h>

#include "tilestep_base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ts_model ts_model;
typedef struct ts_batch ts_batch;
struct mjModel_;

typedef enum { TS_FLOAT32, TS_FLOAT64, TS_INT32, TS_INT64, TS_UINT64, TS_UINT8 } ts_type;

// ---- Models ----

// `settings` is NULL, or a NULL-terminated list of "NAME=VALUE". A name is an attribute of MJCF's
// <option> or <flag> ("timestep=0.002", "gravity=0 0 -1", "integrator=implicitfast",
// "warmstart=disable"), "precision" (auto, single or double), "vary" (fields to leave room for; see
// ts_batch_vary), or a capacity: "nconmax" (contacts) or "njmax" (rows) for each world.
TS_API ts_status ts_model_load(const char *path, const char *const *settings, ts_model **model,
                               ts_error *error);
TS_API ts_status ts_model_from_mujoco(const struct mjModel_ *source, const char *const *settings,
                                      ts_model **model, ts_error *error);
TS_API void ts_model_free(ts_model *model);

// The model's own copy of MuJoCo's model, with the settings applied. It is made at the first call.
// NULL if the MuJoCo in use cannot hold it, or there is none: tilestep_mujoco.h can say why.
TS_API const struct mjModel_ *ts_model_mujoco(const ts_model *model);

// A member of mjModel by its own name: "nq" is one int64, "opt.gravity" is 1 x 3, and "body_pos" is
// nbody x 3.
typedef struct {
  const char *name;
  ts_type type;
  int64_t rows, columns;
  const void *data;
} ts_named_array;

// Needs no MuJoCo, and copies the arrays. Beside mjModel's members they hold "release", one int32
// as mj_version gives it, and each enumeration as text: "enum/mjtCone" is
// "mjCONE_PYRAMIDAL=0 mjCONE_ELLIPTIC=1".
TS_API ts_status ts_model_from_arrays(const ts_named_array *arrays, int count,
                                      const char *const *settings, ts_model **model,
                                      ts_error *error);
// One of the model's arrays, with the settings applied and in MuJoCo 4.2's numbering; 0 if absent.
TS_API int ts_model_array(const ts_model *model, const char *name, ts_named_array *array);

// Lines to show the user once, such as "PGS is solved with Newton"; empty if there are none.
TS_API const char *ts_model_notes(const ts_model *model);

// The features that the model uses, separated by ", ".
TS_API const char *ts_model_features(const ts_model *model);

typedef struct {
  const char *name;
  int64_t value;
} ts_fact;

// Sizes ("nq", "nv", "nconmax", ...): one by name, or -1; or all in turn, until 0 is returned.
TS_API int64_t ts_model_size(const ts_model *model, const char *name);
TS_API int ts_model_size_at(const ts_model *model, int index, ts_fact *size);

// The memory plan: where each working array of a world lies. Call in turn, until 0 is returned.
typedef struct {
  const char *name;
  int64_t offset, bytes;
  const char *first_stage, *last_stage;  // its lifetime; arrays that never meet share memory
} ts_plan_entry;

TS_API int ts_model_plan_at(const ts_model *model, int index, ts_plan_entry *entry);

// ---- Batches ----

// TS_FAST lets a GPU fuse products, flush denormals, and approximate division and square roots. A
// run still repeats itself, but its bits depend on the GPU, the build and the team width. A CPU
// would gain nothing, and steps alike in both modes.
typedef enum { TS_DETERMINISTIC = 0, TS_FAST } ts_mode;

#define TS_MAX_THREADS 4096

// Start from all zeros, and set `worlds`.
typedef struct {
  int worlds;
  ts_backend backend;  // TS_AUTO takes a GPU if there is one
  ts_mode mode;
  int threads;         // on the CPU; 0 uses every core that the process and its quota allow
  int device;          // which GPU
  int team_width;      // GPU lanes to a world, 4, 8, 16, or a multiple of 32 to 256; 0 follows the
                       // model
  int force_slab;      // 1 keeps constraints out of fast memory, 2 everything: slower, same bits
  int given_contacts;  // skip collision: read ncon and contact_{geom,dist,pos,frame} as inputs
  int pool_bytes;      // fast memory for a world's constraints; 0 follows what the batch uses
  int reserved[7];
} ts_batch_options;

// The model must outlive the batch. Worlds start at keyframe 0, or at qpos0 where there is none.
TS_API ts_status ts_batch_create(const ts_model *model, const ts_batch_options *options,
                                 ts_batch **batch, ts_error *error);
TS_API void ts_batch_free(ts_batch *batch);

// TS_OK if a batch could use that GPU. This starts CUDA, which can take a second.
TS_API ts_status ts_cuda_start(int device, ts_error *error);

TS_API ts_backend ts_batch_backend(const ts_batch *batch);
TS_API const char *ts_batch_device_name(const ts_batch *batch);

// How the batch is laid out ("worlds", "threads", "team_width", "fast_bytes", "memory_bytes", ...):
// one fact by name, or -1; or all in turn, until 0 is returned.
TS_API int64_t ts_batch_fact(const ts_batch *batch, const char *name);
TS_API int ts_batch_fact_at(const ts_batch *batch, int index, ts_fact *fact);

// These neither allocate nor wait, so a CUDA graph can capture them. `mask` is NULL for all worlds,
// or one byte a world in the batch's own memory space, non-zero where the call applies.
TS_API ts_status ts_batch_step(ts_batch *batch, int steps, void *stream, ts_error *error);
// Brings the derived fields up to the state, and changes no trajectory.
TS_API ts_status ts_batch_forward(ts_batch *batch, const uint8_t *mask, void *stream,
                                  ts_error *error);
// The same for what positions and velocities alone decide, with no collision and no solve: poses,
// cvel, M, qfrc_bias, energy, the lengths and velocities of tendons and actuators, and the sensors
// that read no force, contact or acceleration. The other fields and sensors keep their values.
TS_API ts_status ts_batch_refresh(ts_batch *batch, const uint8_t *mask, void *stream,
                                  ts_error *error);
// Returns state, inputs, status and counters to the start. Derived fields wait for the next step or
// forward.
TS_API ts_status ts_batch_reset(ts_batch *batch, const uint8_t *mask, void *stream,
                                ts_error *error);
// Writes the field "hash": 64 bits for each world, over its state fields.
TS_API ts_status ts_batch_hash(ts_batch *batch, void *stream, ts_error *error);

// Waits for the work on the stream.
TS_API ts_status ts_batch_wait(ts_batch *batch, void *stream, ts_error *error);

// Bits of the field "status". They stay set until a reset. With a full capacity, the field
// "nconmax_needed" or "njmax_needed" holds the most that the world has needed.
enum {
  TS_FLAG_NOT_FINITE = 1,     // NaN, infinity or a runaway value; the world stands still
  TS_FLAG_CONTACTS_FULL = 2,  // more than nconmax contacts; the deepest were kept
  TS_FLAG_ROWS_FULL = 4,      // more than njmax rows; the shallowest contacts got none
  TS_FLAG_BAD_VALUE = 8,      // in a varied field; only a recompute clears this one
  TS_FLAG_SOLVE_FAILED = 16,  // rounding spoilt a solve; the world goes on, but may be wrong
};

// ---- Fields ----

typedef enum {
  TS_STATE,       // a step reads and writes it
  TS_INPUT,       // a step reads it
  TS_DERIVED,     // a step writes it
  TS_REPORT,      // status, hash and counters
  TS_VARIED,      // a field of the model, after ts_batch_vary
  TS_APPEARANCE,  // the same, but only cameras read it
} ts_role;

// An array of shape [worlds, count, width], at an address that never changes.
typedef struct {
  const char *name;
  void *data;  // on the GPU for a CUDA batch
  ts_type type;
  ts_role role;
  int worlds, count, width;  // xpos has count = nbody and width = 3
  size_t bytes;              // of the whole array
} ts_field;

TS_API ts_status ts_batch_field(const ts_batch *batch, const char *name, ts_field *field,
                                ts_error *error);
TS_API int ts_batch_field_at(const ts_batch *batch, int index, ts_field *field);

// Names the derived fields that the caller reads, in a NULL-terminated list, so that steps can skip
// the others; without `sensordata` they skip the sensors. State, inputs, reports, ncon, nefc and
// solver_niter always stay, and no bit of what stays changes. The other fields leave the batch for
// good: asking for one fails, and an address taken earlier must no longer be read. Before the
// first step, leaving out geom_xpos and geom_xmat frees what they hold for static geoms.
TS_API ts_status ts_batch_set_outputs(ts_batch *batch, const char *const *names, ts_error *error);

// The derived fields that a batch has only on request ("xanchor", "qfrc_smooth", "cam_xpos", ...),
// until NULL is returned.
TS_API const char *ts_extra_output_name(int index);
// Makes one of those a field for good, which later steps and forwards write; so does naming it in
// ts_batch_set_outputs. For any other field this is ts_batch_field. `field` may be NULL. It
// allocates and may wait for the stream. A CUDA graph captured before it does not write the field.
TS_API ts_status ts_batch_add_output(ts_batch *batch, const char *name, ts_field *field,
                                     void *stream, ts_error *error);

// Copy a whole field from or to host memory, after the work on the stream, and wait.
TS_API ts_status ts_batch_read(ts_batch *batch, const char *name, void *target, size_t bytes,
                               void *stream, ts_error *error);
TS_API ts_status ts_batch_write(ts_batch *batch, const char *name, const void *source, size_t bytes,
                                void *stream, ts_error *error);

// ---- Domain randomisation ----

// The fields that can vary ("body_mass", "geom_friction", "gravity", ...), until NULL is returned.
TS_API const char *ts_variable_name(int index);

// Gives each world its own copy of a field of mjModel, or of "gravity", filled with the model's
// values: in float32, or int32 for "geom_dataid". From then on it is a field of the batch, with the
// role TS_VARIED; a second call returns the same one. `field` may be NULL. This allocates and waits
// for the stream. A CUDA graph that was captured before it does not see the field. If the model
// lacks room for the field, the error names the setting that makes some.
//
// A write takes effect in the next call that reads the model, with the constants that mj_setConst
// would work out from it. Those are recomputed in the worlds that changed.
TS_API ts_status ts_batch_vary(ts_batch *batch, const char *name, ts_field *field, void *stream,
                               ts_error *error);
// Recomputes the written worlds now, and checks every varied field, also those with no constants,
// such as friction. A world with a value that it cannot take gets TS_FLAG_BAD_VALUE. It changes no
// state, and neither allocates nor waits.
TS_API ts_status ts_batch_recompute(ts_batch *batch, const uint8_t *mask, void *stream,
                                    ts_error *error);
// Waits for the stream. If a world has TS_FLAG_BAD_VALUE, this fails and names the first such
// value.
TS_API ts_status ts_batch_check_varied(ts_batch *batch, void *stream, ts_error *error);

// ---- For controllers and rewards ----
//
// These neither allocate nor wait. They write into the caller's arrays, which are in the batch's
// own memory space, and leave alone the rows of a world that is masked out.

typedef enum { TS_BODY_ORIGIN = 0, TS_BODY_CENTRE, TS_SITE_ORIGIN, TS_GEOM_ORIGIN } ts_point_kind;

typedef struct {
  ts_point_kind kind;  // as mj_jacBody, mj_jacBodyCom, mj_jacSite or mj_jacGeom
  int id;              // of the body, the site or the geom
} ts_point;

// Jacobians at the present qpos, in world axes. `points` is in host memory. `jacp` (translation)
// and `jacr` (rotation) are [worlds, count, 3, nv], and one may be NULL. No field changes.
TS_API ts_status ts_batch_jacobians(ts_batch *batch, const ts_point *points, int count, float *jacp,
                                    float *jacr, const uint8_t *mask, void *stream,
                                    ts_error *error);
// The same, as mj_jac, for points that differ by world: each is fixed to one of `bodies`, [worlds,
// count], and lies at one of `positions`, [worlds, count, 3] in the world's frame. Both are in the
// batch's memory space. A body that does not exist gives NaN.
TS_API ts_status ts_batch_jacobians_at(ts_batch *batch, const int32_t *bodies,
                                       const float *positions, int count, float *jacp, float *jacr,
                                       const uint8_t *mask, void *stream, ts_error *error);
// M at the present qpos, as mj_fullM gives it: [worlds, nv, nv]. No field changes.
TS_API ts_status ts_batch_mass_matrix(ts_batch *batch, float *matrix, const uint8_t *mask,
                                      void *stream, ts_error *error);
// ts_batch_step, which also writes each body's net contact force, as a mean over those steps:
// [worlds, nbody, 3], in N and world axes. With 0 steps it is that of the last step or forward. A
// world that is flagged as standing still adds nothing.
TS_API ts_status ts_batch_step_contacts(ts_batch *batch, int steps, float *force, void *stream,
                                        ts_error *error);
// The same in parts, with the same bits: takes steps `first` to `first + count` of those `steps`.
// The parts go in order from 0, with one `force`, which holds the mean after the last of them.
TS_API ts_status ts_batch_step_contacts_part(ts_batch *batch, int steps, int first, int count,
                                             float *force, void *stream, ts_error *error);

// A body's times, in s. One of the first two is 0. The next two are of the last phases to end.
enum { TS_CONTACT_TIME, TS_AIR_TIME, TS_LAST_CONTACT_TIME, TS_LAST_AIR_TIME, TS_CONTACT_TIMES };
// ts_batch_step_contacts_part, which also adds each step to `times`: [worlds, nbody,
// TS_CONTACT_TIMES]. Clear a world's row at the start and with its reset. A body is in contact in a
// step in which one of its contacts has a normal force. `force` may be NULL. For all the steps at
// once, `first` is 0 and `count` is `steps`.
TS_API ts_status ts_batch_step_contact_times(ts_batch *batch, int steps, int first, int count,
                                             float *times, float *force, void *stream,
                                             ts_error *error);

// ---- Rays ----

typedef enum { TS_WORLD_FRAME = 0, TS_BODY_FRAME, TS_SITE_FRAME } ts_ray_frame;

// Start from all zeros. Every array is in the batch's own memory space.
typedef struct {
  int count;                        // rays in each world
  int per_world;                    // the next two are [worlds, count, 3], not [count, 3]
  const float *origin, *direction;  // in `frame`
  ts_ray_frame frame;
  int frame_id;          // of the body or the site
  int yaw_only;          // follow the frame's position and heading, but not its tilt
  unsigned skip_groups;  // bit g leaves out geom group g, from 0 to 5
  int skip_static;       // leaves out geoms that are welded to the world
  int skip_body;         // leaves out this body's geoms; 0 for none
  float max_distance;    // a hit from here on is a miss; 0 for no limit
  const uint8_t *mask;   // NULL, or one byte a world, non-zero where the call applies
  float *distance;       // out, [worlds, count], in lengths of the direction; -1 for a miss
  int32_t *geom;         // out, NULL or [worlds, count]; -1 for a miss
  float *normal;         // out, NULL or [worlds, count, 3], in world axes; zero for a miss
} ts_rays;

// As mj_ray, against the geoms where the last step or forward placed them. It neither allocates nor
// waits.
TS_API ts_status ts_batch_rays(ts_batch *batch, const ts_rays *rays, void *stream, ts_error *error);

// Arrays in the batch's memory space, for a caller with no allocator of its own there. Release them
// before freeing the batch. The copy goes either way, after the work on the stream, and waits.
TS_API ts_status ts_batch_allocate(ts_batch *batch, size_t bytes, void **array, ts_error *error);
TS_API void ts_batch_release(ts_batch *batch, void *array);
TS_API ts_status ts_batch_copy(ts_batch *batch, void *target, const void *source, size_t bytes,
                               void *stream, ts_error *error);

// ---- Copying worlds ----

// Two arrays of [worlds, row_bytes] in the batch's memory space, which do not overlap.
typedef struct {
  void *target;
  const void *source;
  size_t row_bytes;
} ts_row_copy;

// Makes the copies, in no set order, for the worlds of `mask`: to take a snapshot of some fields,
// or to restore one. It neither allocates nor waits.
TS_API ts_status ts_batch_copy_rows(ts_batch *batch, const ts_row_copy *copies, int count,
                                    const uint8_t *mask, void *stream, ts_error *error);

// ---- Specialised kernels ----
//
// A CUDA batch starts on built-in kernels. Its first step has NVRTC compile faster ones for its
// model, in another process and through a cache on disk, and a later step changes over to them. No
// bits change. In TS_FAST mode, which only they have, the first step waits for them.

typedef struct {
  int specialized;    // steps run on kernels that were compiled for this model
  int pending;        // such kernels are being compiled
  char reason[512];   // why these kernels run, in one line
  char warning[512];  // trouble to show the user once, such as a missing NVRTC; or empty
} ts_kernel_facts;

// Waits for the model's own kernels. Call it before timing steps or capturing a CUDA graph, which
// keeps the kernels that it captured, and after choosing varied fields and outputs, which need new
// ones. Doing without them is no failure: the built-in kernels carry on, and the facts say why.
TS_API ts_status ts_batch_specialize(ts_batch *batch, ts_error *error);
// The same without the wait for the compiler: it starts the compile if no step has, and changes
// over if that has ended. Once the facts are no longer `pending`, capture an earlier graph again.
TS_API ts_status ts_batch_poll_kernels(ts_batch *batch, ts_error *error);
// The facts belong to the batch, whose calls keep them up to date.
TS_API const ts_kernel_facts *ts_batch_kernels(const ts_batch *batch);

// ---- Profiling ----

typedef enum {
  TS_PHASE_KINEMATICS,  // poses and tendons
  TS_PHASE_FORCES,      // inertia, smooth forces, and the sensors of motion
  TS_PHASE_COLLISION,
  TS_PHASE_ROWS,  // actuation and constraint rows
  TS_PHASE_SOLVER,
  TS_PHASE_INTEGRATION,  // with its implicit terms, and the other sensors
  TS_PHASES
} ts_phase;

// Later steps add each world's time in each phase to `ticks`, [worlds, TS_PHASES] in the batch's
// memory space: a GPU's clock cycles, or a CPU's nanoseconds. NULL stops that. No bits change.
TS_API ts_status ts_batch_profile(ts_batch *batch, int64_t *ticks, ts_error *error);

typedef struct {
  const char *kernel;
  int team_width, registers, shared_bytes, worlds_per_sm;
} ts_launch_facts;

// The launches of one step, in turn, until 0 is returned. A CPU batch has none.
TS_API int ts_batch_launch_at(const ts_batch *batch, int index, ts_launch_facts *launch);

// ---- Random controls ----

// ctrl = centre + amplitude * half range * U(-1, 1), clipped to its range. An unlimited control has
// a half range of 1. U depends only on the seed, the global world index and step / hold.
typedef struct {
  float amplitude;
  int hold;  // steps between draws, at least 1
  uint64_t seed;
  int64_t first_world;  // the global index of the batch's first world
  const float *replay;  // host memory, [replay_rows, nu]: the centre is row step % replay_rows
  int replay_rows;      // 0 takes each world's present ctrl as its centre
} ts_noise;

// Copies what it needs. It allocates and waits, so call it before the steps.
TS_API ts_status ts_batch_set_noise(ts_batch *batch, const ts_noise *noise, void *stream,
                                    ts_error *error);
// Writes ctrl for that step, where the batch lives.
TS_API ts_status ts_batch_draw_controls(ts_batch *batch, int64_t step, void *stream,
                                        ts_error *error);

#ifdef __cplusplus
}
#endif

#endif
