// The CUDA backend: holding device memory, and launching.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>

#define TS_ONE_WARP 1
#include "engine/batch.h"
#include "engine/cuda/queries.h"
#include "engine/cuda/schedule.h"
#include "engine/cuda/small_kernels.h"
#include "engine/dynamics/runge_kutta.h"

namespace {

constexpr size_t kAlignment = 256;
constexpr size_t kConvoyBytes = sizeof(unsigned) * TS_CONVOYS * TS_CONVOY_WORDS + kAlignment;

struct Backend {
  ts_launch launch;
  Schedule schedule;
  cudaStream_t side;  // see cuda_branch
};

// Makes the batch's GPU current for a call, and then the caller's again.
class OnDevice {
 public:
  explicit OnDevice(int device) {
    if (cudaGetDevice(&before_) != cudaSuccess || before_ == device) before_ = -1;
    if (before_ >= 0) cudaSetDevice(device);
  }
  ~OnDevice() {
    if (before_ >= 0) cudaSetDevice(before_);
  }

 private:
  int before_;
};

size_t aligned(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

ts_status size_teams(ts_batch *batch, const cudaDeviceProp &gpu, ts_error *error) {
  Backend *cuda = (Backend *)batch->backend;
  ts_batch_options &o = batch->options;
  const ts_tables &m = batch->model->tables;
  if (ts_status status = plan_schedule(m, o, gpu, &cuda->schedule, error)) return status;
  const Launch &solver = cuda->schedule.last();
  bool in_slab = solver.kernel->in_slab;
  ts_workspace &space = cuda->launch.space;
  space.pool_words = o.force_slab || in_slab ? 0 : solver.shared_bytes / 4 - m.plan.pool;
  space.slab_stride =
      aligned(4 * (size_t)m.plan.slab_words + (in_slab ? window_bytes(solver) : 0)) / 4;
  space.given_contacts = o.given_contacts;
  cuda->launch.relay.baton_bytes =
      cuda->schedule.count > 1 ? aligned(ts_baton_bytes(&m.plan, cuda->schedule.count == TS_NLEG))
                               : 0;
  o.team_width = 32 * solver.warps;
  static_assert(sizeof batch->launches == TS_NLEG * sizeof *batch->launches);
  for (int i = 0; i < cuda->schedule.count; i++) {
    const Launch &l = cuda->schedule.launch[i];
    batch->launches[i] = {l.kernel->name, 32 * l.warps, l.registers, l.shared_bytes, l.resident};
  }
  batch->fast_bytes = solver.shared_bytes;
  batch->registers = solver.registers;
  batch->resident_worlds = cuda->schedule.resident_worlds;
  return TS_OK;
}

size_t queue_bytes(int worlds) { return aligned(sizeof(int) * TS_BINS * ((size_t)worlds + 1)); }

ts_queue queue_at(char *memory) { return {(int *)memory, (int *)memory + TS_BINS}; }

// Worlds go to the first leg by their index, and to the whole step too unless some must wait.
bool has_queue(const Launch &launch, const ts_batch *batch) {
  ts_leg leg = launch.kernel->leg;
  return leg == TS_WHOLE_STEP ? batch->options.worlds > batch->resident_worlds
                              : leg != TS_LEG_FORCES;
}

// Lays out the convoys, queues and batons from `memory` on, and returns their size.
size_t place_relay(const ts_batch *batch, char *memory) {
  Backend *cuda = (Backend *)batch->backend;
  ts_relay &relay = cuda->launch.relay;
  const Schedule &schedule = cuda->schedule;
  relay.convoys = (unsigned *)memory;
  size_t used = kConvoyBytes;
  for (const Launch *l = schedule.launch; l < schedule.launch + schedule.count; l++) {
    if (!has_queue(*l, batch)) continue;
    relay.queue[l->kernel->leg] = queue_at(memory + used);
    used += queue_bytes(batch->options.worlds);
  }
  if (schedule.count == 1) return used;
  relay.second_leg = schedule.launch[1].kernel->leg;
  relay.batons = memory + used;
  return used + relay.baton_bytes * batch->options.worlds;
}

// Slabs may take half as much memory as the fields, and there is at least one for each SM.
int count_slabs(const ts_batch *batch, size_t field_bytes, const cudaDeviceProp &gpu) {
  size_t each = 4 * ((const Backend *)batch->backend)->launch.space.slab_stride;
  size_t affordable = std::max<size_t>(field_bytes / 2 / each, gpu.multiProcessorCount);
  return (int)std::min<size_t>(
      {affordable, (size_t)batch->options.worlds, 2 * (size_t)batch->resident_worlds});
}

ts_status upload_tables(const ts_model *model, char *target, ts_tables *on_device,
                        ts_error *error) {
  *on_device = model->tables;
  for (const ts_table *table = model->owned; table < model->owned + model->nowned; table++) {
    TRY(cudaMemcpyAsync(target, table->data, table->bytes, cudaMemcpyHostToDevice));
    memcpy((char *)on_device + table->member, &target, sizeof target);
    target += (table->bytes / 16 + 1) * 16;
  }
  return TS_OK;
}

// One allocation: the fields, the slabs' locks, the relay, the tables, the slabs.
ts_status cuda_open(ts_batch *batch, size_t field_bytes, ts_error *error) {
  OnDevice current(batch->options.device);
  Backend *cuda = (Backend *)calloc(1, sizeof *cuda);
  batch->backend = cuda;
  if (!cuda) return ts_fail(error, TS_NO_MEMORY, "out of memory");
  cudaDeviceProp gpu;
  TRY(cudaGetDeviceProperties(&gpu, batch->options.device));
  (void)snprintf(batch->device_name, sizeof batch->device_name, "%s", gpu.name);
  batch->options.threads = 0;
  if (ts_status status = size_teams(batch, gpu, error)) return status;

  ts_workspace &space = cuda->launch.space;
  space.slab_stride =
      std::max(space.slab_stride,
               aligned(4 * ts_query_slab_words(batch->model->tables, batch->options)) / 4);
  batch->slabs = space.nslab = count_slabs(batch, field_bytes, gpu);
  size_t relay = field_bytes + aligned(sizeof(int) * space.nslab);
  size_t tables = relay + place_relay(batch, NULL), slabs = tables;
  for (int i = 0; i < batch->model->nowned; i++) slabs += batch->model->owned[i].bytes + 16;
  slabs = aligned(slabs);
  size_t bytes = slabs + 4 * space.slab_stride * space.nslab, available, total;
  TRY(cudaMemGetInfo(&available, &total));
  if (bytes > available) return ts_out_of_memory(batch, (double)bytes, (double)available, error);
  TRY(cudaMalloc(&batch->memory, bytes));
  TRY(cudaMemsetAsync(batch->memory, 0, slabs));
  batch->memory_bytes = (int64_t)bytes;
  place_relay(batch, batch->memory + relay);
  space.slabs = (float *)(batch->memory + slabs);
  space.slab_locks =
      space.nslab < batch->options.worlds ? (int *)(batch->memory + field_bytes) : NULL;
  return upload_tables(batch->model, batch->memory + tables, &batch->tables, error);
}

void cuda_close(ts_batch *batch) {
  OnDevice current(batch->options.device);
  cudaFree(batch->memory);
  cudaFree(batch->replay);
  Backend *cuda = (Backend *)batch->backend;
  if (cuda && cuda->side) cudaStreamDestroy(cuda->side);
  free(cuda);
}

// Where the kernels can await it, a launch overlaps the end of the one before. That saves 2 µs.
cudaError_t launch_kernel(Backend *cuda, const void *function, dim3 grid, dim3 block,
                          void **arguments, size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config = {grid,   block,    shared_bytes,
                               stream, &overlap, cuda->schedule.last().overlaps};
  return cudaLaunchKernelExC(&config, function, arguments);
}

// A kernel of the whole step takes RK4's passes itself.
ts_status launch_step(Backend *cuda, dim3 grid, cudaStream_t stream, ts_error *error) {
  const Schedule &schedule = cuda->schedule;
  ts_launch &launch = cuda->launch;
  ts_relay &relay = launch.relay;
  bool rk4 = launch.m.opt.rk4 && launch.job.kind == TS_JOB_STEP;
  int passes = rk4 && schedule.count > 1 ? TS_LAST_PASS + 1 : 1;
  if (relay.queue[TS_WHOLE_STEP].count) {
    void *arguments[] = {&relay.queue[TS_WHOLE_STEP], &grid.x, &launch.data.nefc,
                         &launch.data.solver_niter, &launch.job.mask};
    TRY(launch_kernel(cuda, (const void *)ts_sort_kernel, 1, kSortBlock, arguments, 0, stream));
  }
  relay.party = launch.job.mask ? 0 : schedule.party;
  relay.early_turns = relay.party > 1 ? schedule.resident_worlds : (int)grid.x;
  void *arguments[] = {&launch};
  for (relay.pass = 0; relay.pass < passes; relay.pass++) {
    for (const Launch *l = schedule.launch; l < schedule.launch + schedule.count; l++) {
      relay.window_begin = l->window.begin;
      TRY(launch_kernel(cuda, l->kernel->function, grid, 32 * l->warps, arguments, l->shared_bytes,
                        stream));
    }
  }
  return TS_OK;
}

ts_status cuda_run(ts_batch *batch, const ts_job *job, void *stream, ts_error *error) {
  OnDevice current(batch->options.device);
  Backend *cuda = (Backend *)batch->backend;
  cuda->launch.m = batch->tables;
  cuda->launch.data = batch->data;
  cuda->launch.job = *job;
  void *with_worlds[] = {&cuda->launch, &batch->options.worlds};
  dim3 grid(batch->options.worlds);
  if (job->kind == TS_JOB_QUERY) {
    TRY(ts_launch_query(cuda->launch, batch->options, (cudaStream_t)stream));
    return TS_OK;
  }
  if (job->kind == TS_JOB_RAYS) {
    size_t blocks = ((size_t)batch->options.worlds * job->rays.count - 1) / kRayBlock + 1;
    if (blocks > INT32_MAX) return ts_fail(error, TS_BAD_INPUT, "too many rays for one call");
    TRY(cudaLaunchKernel((const void *)ts_ray_kernel, (unsigned)blocks, kRayBlock, with_worlds, 0,
                         (cudaStream_t)stream));
    return TS_OK;
  }
  if (job->kind > TS_JOB_FORWARD) {
    TRY(launch_kernel(cuda, (const void *)ts_upkeep_kernel, (grid.x - 1) / kUpkeepWarps + 1,
                      dim3(32, kUpkeepWarps), with_worlds, 0, (cudaStream_t)stream));
    return TS_OK;
  }
  for (int step = 0; step < job->steps; step++) {
    if (ts_status status = launch_step(cuda, grid, (cudaStream_t)stream, error)) return status;
  }
  return TS_OK;
}

ts_status cuda_copy(ts_batch *batch, void *target, const void *source, size_t bytes, void *stream,
                    ts_error *error) {
  OnDevice current(batch->options.device);
  if (bytes) TRY(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, (cudaStream_t)stream));
  TRY(cudaStreamSynchronize((cudaStream_t)stream));
  return TS_OK;
}

ts_status cuda_allocate(ts_batch *batch, size_t bytes, void **array, ts_error *error) {
  OnDevice current(batch->options.device);
  TRY(cudaMalloc(array, bytes));
  return TS_OK;
}

void cuda_release(ts_batch *batch, void *array) {
  OnDevice current(batch->options.device);
  cudaFree(array);
}

ts_status cuda_copy_rows(ts_batch *batch, const ts_row_copy *copies, int count, const uint8_t *mask,
                         void *stream, ts_error *error) {
  OnDevice current(batch->options.device);
  RowCopies some = {};
  void *arguments[] = {&some, &batch->options.worlds, &mask};
  for (int left = count; left > 0; left -= kCopiesPerLaunch) {
    dim3 grid((batch->options.worlds - 1) / kUpkeepWarps + 1, std::min(left, kCopiesPerLaunch));
    std::copy_n(copies + (count - left), grid.y, some.items);
    TRY(launch_kernel((Backend *)batch->backend, (const void *)ts_row_copy_kernel, grid,
                      dim3(32, kUpkeepWarps), arguments, 0, (cudaStream_t)stream));
  }
  return TS_OK;
}

ts_status cuda_trace(ts_batch *batch, const ts_trace *trace, void *stream, ts_error *error) {
  OnDevice current(batch->options.device);
  void *arguments[] = {(void *)trace};
  TRY(cudaLaunchKernel((const void *)ts_trace_kernel, (trace->worlds - 1) / kTraceBlock + 1,
                       kTraceBlock, arguments, 0, (cudaStream_t)stream));
  return TS_OK;
}

ts_status cuda_mark(ts_batch *batch, void **mark, void *stream, ts_error *error) {
  OnDevice current(batch->options.device);
  cudaEvent_t event = (cudaEvent_t)*mark;
  if (!event) TRY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  *mark = event;
  TRY(cudaEventRecord(event, (cudaStream_t)stream));
  return TS_OK;
}

ts_status cuda_branch(ts_batch *batch, void *mark, void **stream, ts_error *error) {
  OnDevice current(batch->options.device);
  cudaStream_t &side = ((Backend *)batch->backend)->side;
  if (!side) TRY(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  TRY(cudaStreamWaitEvent(side, (cudaEvent_t)mark));
  *stream = side;
  return TS_OK;
}

void cuda_drop_mark(ts_batch *batch, void *mark) {
  OnDevice current(batch->options.device);
  cudaEventDestroy((cudaEvent_t)mark);
}

}  // namespace

const ts_backend_calls ts_cuda_calls = {cuda_open,     cuda_close,   cuda_run,       cuda_copy,
                                        cuda_allocate, cuda_release, cuda_copy_rows, cuda_trace,
                                        cuda_mark,     cuda_branch,  cuda_drop_mark};

ts_status ts_cuda_start(int device, ts_error *error) {
  int count = 0;
  cudaError_t found = cudaGetDeviceCount(&count);
  if (found != cudaSuccess) {
    (void)cudaGetLastError();
    return ts_fail(error, TS_DEVICE_ERROR, "no usable CUDA GPU: %s", cudaGetErrorString(found));
  }
  if (device < 0 || device >= count) {
    return ts_fail(error, TS_DEVICE_ERROR, "there is no GPU %d: CUDA sees %d", device, count);
  }
  TRY(cudaInitDevice(device, 0, 0));
  OnDevice current(device);
  // This also loads that kernel. To load it at a recording's first block would drain the GPU.
  cudaFuncAttributes about;
  if (cudaFuncGetAttributes(&about, (const void *)ts_trace_kernel) == cudaSuccess) return TS_OK;
  return ts_fail(error, TS_DEVICE_ERROR, "this build cannot run on GPU %d (see -Dgpu_archs): %s",
                 device, cudaGetErrorString(cudaGetLastError()));
}
