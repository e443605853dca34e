// Launching a batch's steps, fitting the constraint arena to its use, and changing over to the
// specialised kernels.
#include <stdio.h>

#include <algorithm>

#define TS_TEAM_LANES 32
#include "engine/cuda/checked.h"
#include "engine/cuda/queries.h"
#include "engine/cuda/sort_kernel.h"
#include "engine/cuda/stepper.h"
#include "engine/dynamics/runge_kutta.h"

namespace {

constexpr unsigned kSamplingPeriod = 16;  // steps between samples of the arena's use
constexpr int kMostPostponed = 16;        // steps; see may_change_over

const void *built_in_function(const ts_tables &m, ts_kernel_shape shape) {
  bool lean = !(m.features & ~TS_LEAN_FEATURES);
  if (shape.off_chip) return ts_built_in_off_chip;
  if (shape.kind == TS_KERNEL_FORCES) return lean ? ts_lean_forces : ts_built_in_forces;
  if (shape.kind == TS_KERNEL_COLLIDE) return lean ? ts_lean_collide : ts_built_in_collide;
  return lean ? ts_lean_solve : ts_built_in_solve;
}

ts_launch_plan &plan_in_use(ts_stepper *s, const ts_batch *batch) {
  return batch->kernels.specialized ? s->own : s->built_in;
}

const ts_kernel_launch &solver_of(const ts_launch_plan &plan) {
  return plan.launch[plan.count - 1];
}

void publish_facts(ts_stepper *s, ts_batch *batch) {
  const ts_launch_plan &plan = plan_in_use(s, batch);
  static_assert(sizeof batch->launches == TS_MOST_KERNELS * sizeof *batch->launches);
  memset(batch->launches, 0, sizeof batch->launches);
  for (int i = 0; i < plan.count; i++) {
    const ts_kernel_launch &l = plan.launch[i];
    batch->launches[i] = {ts_kernel_name(l.shape), l.shape.lanes, l.shape.registers, l.team_bytes,
                          l.resident};
  }
  const ts_kernel_launch &solver = solver_of(plan);
  batch->options.team_width = solver.shape.lanes;
  batch->fast_bytes = solver.team_bytes;
  batch->pool_bytes = 4LL * plan.arena_words;
  batch->registers = solver.shape.registers;
  batch->resident_worlds = std::min(solver.blocks * solver.teams, s->asked.worlds);
}

// The most teams that a solve of either plan holds at once, whatever size the arena takes.
int most_resident_teams(const ts_stepper *s) {
  int teams = 0;
  for (const ts_launch_plan *plan : {&s->built_in, &s->own}) {
    const ts_kernel_launch &l = solver_of(*plan);
    int by_registers = s->gpu.registers / (l.shape.registers * l.shape.lanes);
    int by_memory = l.shape.off_chip ? by_registers : s->gpu.shared_bytes / (4 * l.window.end);
    teams = std::max(teams, s->gpu.sms * std::min(by_registers, by_memory));
  }
  return std::min(teams, s->asked.worlds);
}

// Overflow arenas may take half as much memory as the fields, but each SM gets at least one.
void size_workspace(ts_stepper *s, const ts_tables &m, size_t field_bytes) {
  ts_workspace &space = s->launch.space;
  size_t words = std::max<size_t>(ts_query_overflow_words(m, s->asked), m.plan.overflow_words);
  space.overflow_stride = ts_aligned(4 * words) / 4;
  size_t affordable = std::max<size_t>(field_bytes / 2 / (4 * space.overflow_stride), s->gpu.sms);
  space.noverflow = (int)std::min<size_t>(affordable, most_resident_teams(s));
  int spill = std::min(m.plan.overflow_words, 2 * m.plan.usual_arena_words);
  space.spill_words = (int)ts_aligned(4 * (size_t)spill) / 4;
  size_t off_chip = 0;
  for (const ts_launch_plan *plan : {&s->built_in, &s->own}) {
    const ts_kernel_launch &l = solver_of(*plan);
    if (l.shape.off_chip) off_chip = std::max<size_t>(off_chip, l.window.end);
  }
  space.spill_stride = space.spill_words + (int)(ts_aligned(4 * off_chip) / 4);
  space.given_contacts = s->asked.given_contacts;
  bool split = s->built_in.count > 1 || s->own.count > 1, defers = s->own.count == TS_MOST_KERNELS;
  s->launch.dispatch.handoff_bytes = split ? ts_aligned(ts_handoff_bytes(&m.plan, defers)) : 0;
}

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status;
  if (cudaStreamIsCapturing(stream, &status)) return (void)cudaGetLastError(), true;
  return status != cudaStreamCaptureStatusNone;
}

// The 90th percentile of the sampled worlds' use of the arena. The samples may be some steps old,
// since nothing waits for them. The result falls slowly from `before`, so that it does not swing
// with a gait.
int usual_use(const volatile int *samples, int worlds, int before) {
  int used[TS_ARENA_SAMPLES], count = std::min(worlds, TS_ARENA_SAMPLES);
  for (int i = 0; i < count; i++) used[i] = samples[i];
  int *usual = used + count * 9 / 10;
  std::nth_element(used, usual, used + count);
  return std::max(*usual, before - before / 16);
}

void fit_arena(ts_stepper *s, ts_batch *batch) {
  if (s->demand.all_words) {
    ts_resize_launches(&plan_in_use(s, batch), &batch->tables, &s->asked, &s->gpu, s->demand);
  }
  publish_facts(s, batch);
}

void follow_arena_use(ts_stepper *s, ts_batch *batch) {
  ts_arena_demand &d = s->demand;
  d.core_words = usual_use(s->arena_use, s->asked.worlds, d.core_words);
  d.all_words = usual_use(s->arena_use + TS_ARENA_SAMPLES, s->asked.worlds, d.all_words);
  batch->pool_demand_bytes = 4LL * d.all_words;
  fit_arena(s, batch);
}

ts_status launch_kernel(ts_stepper *s, const ts_launch_plan &plan, int i, int pass,
                        cudaStream_t stream, ts_error *error) {
  ts_dispatch &d = s->launch.dispatch;
  const ts_kernel_launch &l = plan.launch[i];
  d.pass = pass;
  d.own_queue = !l.sorted ? -1 : i == 1 ? TS_KERNEL_FORCES : l.shape.kind;
  d.groups = (d.worlds - 1) / l.teams + 1;
  d.team_words = l.team_bytes / 4;
  d.lockstep = l.lockstep;
  const void *function =
      plan.specialized ? s->specialized.function[i] : built_in_function(s->launch.m, l.shape);
  void *arguments[] = {&s->launch};
  TRY(ts_launch_overlapping(s, function, l.blocks, dim3(l.shape.lanes, l.teams), arguments,
                            (size_t)l.teams * l.team_bytes, stream));
  return TS_OK;
}

// A kernel of the whole step takes RK4's passes itself.
ts_status launch_step(ts_stepper *s, const ts_launch_plan &plan, cudaStream_t stream,
                      ts_error *error) {
  ts_launch &launch = s->launch;
  ts_dispatch &d = launch.dispatch;
  bool rk4 = launch.m.opt.rk4 && launch.job.kind == TS_JOB_STEP;
  int passes = rk4 && plan.count > 1 ? TS_LAST_PASS + 1 : 1;
  if (plan.count == 1 && plan.launch[0].sorted) {
    void *arguments[] = {&d.queue[TS_KERNEL_STEP], &d.worlds, &launch.data.nefc,
                         &launch.data.solver_niter, &launch.job.mask};
    TRY(ts_launch_overlapping(s, (const void *)ts_sort_kernel, (d.worlds - 1) / kSortBlock + 1,
                              kSortBlock, arguments, 0, stream));
  }
  d.arena_words = plan.arena_words;
  for (int pass = 0; pass < passes; pass++) {
    for (int i = 0; i < plan.count; i++) {
      bool waking = launch.m.nsleeper && plan.launch[i].shape.kind == TS_KERNEL_SOLVE;
      ts_status status = waking ? launch_kernel(s, plan, 0, 1, stream, error) : TS_OK;
      if (!status) status = launch_kernel(s, plan, i, pass, stream, error);
      if (status) return status;
    }
  }
  return TS_OK;
}

// Varying a field or choosing outputs changes the tables, and with them perhaps the kernels.
void request_kernels(ts_stepper *s, ts_batch *batch) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it was copied by memcpy, padding and all
  if (memcmp(&s->requested, &batch->tables, sizeof s->requested) == 0) return;
  memcpy(&s->requested, &batch->tables, sizeof s->requested);
  ts_specialized_request(&s->specialized, &s->own, batch, &s->asked, s->arch);
  publish_facts(s, batch);
}

// Loading kernels waits for all the work on the GPU. That is free on an idle stream, so the change
// waits up to kMostPostponed steps for one. A caller who never lets the stream drain then waits
// once. A graph keeps the kernels that it captures, so a capture changes over at once.
bool may_change_over(ts_stepper *s, cudaStream_t stream) {
  if (is_capturing(stream)) return true;
  return cudaStreamQuery(stream) == cudaSuccess || ++s->postponed > kMostPostponed;
}

void change_over(ts_stepper *s, ts_batch *batch) {
  s->postponed = 0;
  ts_specialized_load(&s->specialized, &s->own, &s->gpu, &batch->kernels);
  fit_arena(s, batch);
}

}  // namespace

ts_status ts_stepper_open(ts_stepper *s, ts_batch *batch, size_t field_bytes, ts_error *error) {
  const ts_tables &m = batch->model->tables;
  cudaDeviceProp gpu;
  TRY(cudaGetDeviceProperties(&gpu, batch->options.device));
  (void)snprintf(batch->device_name, sizeof batch->device_name, "%s", gpu.name);
  s->gpu = {gpu.multiProcessorCount,
            gpu.maxThreadsPerMultiProcessor / 32,
            gpu.maxBlocksPerMultiProcessor,
            gpu.regsPerMultiprocessor,
            (int)gpu.sharedMemPerMultiprocessor,
            (int)gpu.sharedMemPerBlockOptin,
            (int)gpu.reservedSharedMemPerBlock};
  s->arch = 10 * gpu.major + gpu.minor;
  s->asked = batch->options;
  if (s->asked.team_width && s->asked.team_width < ts_least_lanes(&m)) {
    return ts_fail(error, TS_BAD_INPUT, "the team width is %d, but this model needs %d or more",
                   s->asked.team_width, ts_least_lanes(&m));
  }
  s->built_in = ts_plan_launches(&m, &s->asked, &s->gpu, false);
  s->own = ts_plan_launches(&m, &s->asked, &s->gpu, true);
  cudaFuncAttributes about;
  for (int i = 0; i < s->built_in.count; i++) {
    const void *function = built_in_function(m, s->built_in.launch[i].shape);
    TRY(cudaFuncGetAttributes(&about, function));
    TRY(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             s->gpu.block_shared_bytes - TS_STATIC_SHARED_BYTES));
    s->overlaps = about.ptxVersion >= 90 && CUDART_VERSION >= 12030;
  }
  TRY(cudaFuncGetAttributes(&about, ts_sort_kernel));  // which loads it
  TRY(cudaHostAlloc(&s->arena_use, sizeof(int[2 * TS_ARENA_SAMPLES]), cudaHostAllocMapped));
  std::fill_n(s->arena_use, 2 * TS_ARENA_SAMPLES, 0);
  s->launch.dispatch.worlds = s->asked.worlds;
  size_workspace(s, m, field_bytes);
  batch->slabs = s->launch.space.noverflow;
  (void)snprintf(batch->kernels.reason, sizeof batch->kernels.reason,
                 "the model's own are compiled from the first step on");
  publish_facts(s, batch);
  return TS_OK;
}

void ts_stepper_close(ts_stepper *s) {
  ts_specialized_free(&s->specialized);
  if (s->arena_use) cudaFreeHost(s->arena_use);
}

size_t ts_stepper_place_counters(ts_stepper *s, char *memory) {
  ts_dispatch &d = s->launch.dispatch;
  d.groups_done = (unsigned *)memory;
  size_t used = ts_aligned(sizeof *d.groups_done);
  for (ts_queue &queue : d.queue) {
    queue.count = (int *)(memory + used);
    used += ts_aligned(sizeof(int[TS_BINS]));
  }
  s->launch.space.overflow_locks = (int *)(memory + used);
  return used + ts_aligned(sizeof(int) * s->launch.space.noverflow);
}

size_t ts_stepper_place_scratch(ts_stepper *s, char *memory) {
  ts_dispatch &d = s->launch.dispatch;
  ts_workspace &space = s->launch.space;
  size_t used = 0;
  for (int kind = 0; kind <= TS_KERNEL_STEP; kind++) {
    d.queue[kind].world = (int *)(memory + used);
    bool unused = kind == TS_KERNEL_GJK || (kind == TS_KERNEL_MANIFOLD && s->own.count == 1);
    used += unused ? 0 : ts_aligned(sizeof(int[TS_BINS]) * (size_t)d.worlds);
  }
  d.handoffs = memory + used;
  used += d.handoff_bytes * d.worlds;
  space.spills = (float *)(memory + used);
  used += 4 * (size_t)space.spill_stride * most_resident_teams(s);
  space.overflows = (float *)(memory + used);
  return used + 4 * space.overflow_stride * space.noverflow;
}

void ts_stepper_take_job(ts_stepper *s, const ts_batch *batch, const ts_job *job) {
  s->launch.m = batch->tables;
  s->launch.data = batch->data;
  s->launch.job = *job;
}

// Fast mode has other bits than the built-in kernels, so it must not change over in mid-run.
ts_status ts_stepper_run(ts_stepper *s, ts_batch *batch, cudaStream_t stream, ts_error *error) {
  request_kernels(s, batch);
  bool fast = s->asked.mode == TS_FAST;
  for (int step = 0; step < s->launch.job.steps; step++) {
    bool ready = batch->kernels.pending && ts_specialized_poll(&s->specialized, fast);
    if (ready && (fast || may_change_over(s, stream))) change_over(s, batch);
    bool counts = s->launch.job.kind == TS_JOB_STEP, due = s->steps % kSamplingPeriod == 0;
    bool samples = counts && due && !is_capturing(stream);
    s->steps += samples || (counts && !due);
    if (samples) follow_arena_use(s, batch);
    s->launch.dispatch.arena_use = samples ? s->arena_use : NULL;
    if (ts_status status = launch_step(s, plan_in_use(s, batch), stream, error)) return status;
  }
  return TS_OK;
}

void ts_stepper_specialize(ts_stepper *s, ts_batch *batch, bool wait) {
  request_kernels(s, batch);
  if (batch->kernels.pending && ts_specialized_poll(&s->specialized, wait)) change_over(s, batch);
}

cudaError_t ts_launch_overlapping(const ts_stepper *s, const void *function, dim3 grid, dim3 block,
                                  void **arguments, size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &overlap, s->overlaps};
  return cudaLaunchKernelExC(&config, function, arguments);
}
