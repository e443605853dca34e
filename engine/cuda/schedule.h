// The launches that make a batch's step: which kernels, how wide, and with how much shared memory.
#ifndef TS_ENGINE_CUDA_SCHEDULE_H
#define TS_ENGINE_CUDA_SCHEDULE_H

#include <algorithm>

#include "engine/cuda/checked.h"
#include "engine/cuda/kernels.h"

namespace {

constexpr int kSharedGranule = 128;       // bytes
constexpr int kSharedPerWarp = 14 << 10;  // bytes, when registers allow 16 warps to an SM

// A kernel held to these registers spills, which pays only if shared memory too lets all the worlds
// that they allow be resident.
constexpr int kTinyRegisters = 64, kTinyShared = 6272;  // a whole step; bytes
constexpr int kCrowdShared = 15 << 10;                  // a solve of one warp

constexpr int kParkingPairs = 1 << 19;  // convex candidates, over all worlds

struct Launch {
  const ts_kernel *kernel;
  int warps, shared_bytes;
  ts_window window;
  int registers, resident;  // worlds on one SM
  bool overlaps;            // see launch_kernel
};

// One launch of the whole step, or one for each leg of the relay. The last holds the pool.
struct Schedule {
  int count;
  Launch launch[TS_NLEG];
  int resident_worlds, party;  // of the last; see ts_start_in_party

  Launch &last() { return launch[count - 1]; }
};

// Enough warps that shared memory alone does not leave an SM short of them, and about one for each
// full tile of dofs. Two tiles do not repay the solve its barriers.
int warps_for(const ts_tables &m, ts_leg leg) {
  int by_dofs = (m.nv + 12) / 28, bytes = 4 * ts_leg_window(&m, leg, 1).end;
  int each = leg == TS_LEG_FORCES ? kSharedPerWarp / 2 : kSharedPerWarp;  // with half the registers
  int warps = std::max(by_dofs, (bytes + each / 2) / each);
  if (leg == TS_LEG_FORCES) warps = std::max(warps, std::min((m.ngeom + m.nsite) / 128, 4));
  if (leg == TS_LEG_SOLVE && warps == 2) warps = 1;
  if (TS_IS_COLLISION(leg)) warps = 1;
  return std::clamp(warps, 1, TS_MAX_WARPS);
}

// The usual size is an estimate, and an eighth of it is worth less than a resident world.
int64_t usual_bytes(const ts_tables &m) {
  return 4LL * (m.plan.pool + m.plan.usual_pool_words * 7LL / 8);
}

bool pays(const ts_kernel &kernel, const ts_tables &m) {
  if (TS_IS_CROWD(kernel.leg, kernel.one_warp, kernel.most_registers)) {
    return usual_bytes(m) <= kCrowdShared;
  }
  int64_t bytes = std::max<int64_t>(usual_bytes(m), 4LL * ts_least_fast_words(&m.plan, 1));
  return kernel.leg != TS_WHOLE_STEP || kernel.most_registers > kTinyRegisters ||
         bytes <= kTinyShared;
}

// The first kernel of the list that can run this leg, so the list runs from lean to general.
Launch find_launch(const ts_tables &m, const ts_batch_options &o, ts_leg leg, bool in_slab) {
  Launch launch = {NULL, o.team_width ? o.team_width / 32 : warps_for(m, leg)};
  launch.window = ts_leg_window(&m, leg, launch.warps);
#define TS_KERNEL_ADDRESS(name) &ts_kernel_##name,
  for (const ts_kernel *kernel : {TS_KERNELS(TS_KERNEL_ADDRESS)}) {
    bool able = !(m.features & ~kernel->features) && (launch.warps == 1 || !kernel->one_warp);
    bool allowed = kernel->mode == TS_DETERMINISTIC || o.mode == TS_FAST;
    if (able && allowed && pays(*kernel, m) && kernel->leg == leg && kernel->in_slab == in_slab) {
      launch.kernel = kernel;
      break;
    }
  }
  return launch;
}

int window_bytes(const Launch &launch) { return 4 * (launch.window.end - launch.window.begin); }

int most_shared_bytes(const cudaDeviceProp &gpu) {
  return (int)gpu.sharedMemPerBlockOptin - kSharedGranule;
}

// Parking costs two launches, which only many pairs in many worlds repay.
bool parks(const ts_tables &m, const ts_batch_options &o) {
  int pairs = m.family_adr[TS_FAMILY_CONVEX + 1] - m.family_adr[TS_FAMILY_CONVEX];
  return (int64_t)pairs * o.worlds >= kParkingPairs && pairs >= 4 * TS_CONVEX_BATCH &&
         !o.given_contacts && find_launch(m, o, TS_LEG_SEARCH, false).kernel;
}

Schedule choose_launches(const ts_tables &m, const ts_batch_options &o, const cudaDeviceProp &gpu) {
  Schedule schedule = {1, {find_launch(m, o, TS_WHOLE_STEP, false)}};
  if (!schedule.last().kernel) {
    bool parking = parks(m, o);
    schedule.count = 0;
    for (int leg = 0; leg < TS_NLEG; leg++) {
      if ((leg == TS_LEG_SEARCH || leg == TS_LEG_TOUCH) && !parking) continue;
      schedule.launch[schedule.count++] = find_launch(m, o, (ts_leg)leg, false);
    }
  }
  bool fits = o.force_slab != 2;
  for (int i = 0; i < schedule.count; i++) {
    fits &= window_bytes(schedule.launch[i]) <= most_shared_bytes(gpu);
  }
  return fits ? schedule : Schedule{1, {find_launch(m, o, TS_WHOLE_STEP, true)}};
}

// Keeps as many worlds resident as `wanted` bytes each allow, then shares out what is left, up to
// `useful` bytes each.
ts_status share_memory(Launch *launch, int64_t wanted, int64_t useful, int worlds,
                       const cudaDeviceProp &gpu, ts_error *error) {
  const void *function = launch->kernel->function;
  int most = most_shared_bytes(gpu), resident = 0;
  int bytes =
      launch->kernel->in_slab ? 0 : (int)std::clamp<int64_t>(wanted, window_bytes(*launch), most);
  cudaFuncAttributes about;
  TRY(cudaFuncGetAttributes(&about, function));
  TRY(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, function, 32 * launch->warps,
                                                    bytes));
  resident = std::clamp((worlds - 1) / gpu.multiProcessorCount + 1, 1, std::max(resident, 1));
  int share = (int)gpu.sharedMemPerMultiprocessor / resident / kSharedGranule * kSharedGranule -
              (int)(gpu.reservedSharedMemPerBlock + about.sharedSizeBytes);
  share = (int)std::min<int64_t>({share, most, useful}) / 16 * 16;
  launch->shared_bytes = launch->kernel->in_slab ? 0 : std::max(bytes, share);
  launch->registers = about.numRegs;
  launch->resident = resident;
  launch->overlaps = about.ptxVersion >= 90 && CUDART_VERSION >= 12030;
  return TS_OK;
}

// A party leaves its places idle while it gathers. The larger the kernel and the more often the
// places change hands, the larger a party repays that.
int party_for(const Launch &last, int worlds, int resident_worlds) {
  if (last.kernel->in_slab) return 0;
  int eighths = last.kernel->leg != TS_WHOLE_STEP ? 2 : worlds > 2 * resident_worlds ? 6 : 3;
  return last.resident * eighths / 8;
}

ts_status plan_schedule(const ts_tables &m, const ts_batch_options &o, const cudaDeviceProp &gpu,
                        Schedule *schedule, ts_error *error) {
  *schedule = choose_launches(m, o, gpu);
  for (Launch *launch = schedule->launch; launch < &schedule->last(); launch++) {
    if (ts_status status = share_memory(launch, 0, 0, o.worlds, gpu, error)) return status;
  }
  int64_t all = 4LL * (m.plan.pool + m.plan.slab_words);
  Launch &last = schedule->last();
  if (ts_status status = share_memory(&last, usual_bytes(m), all, o.worlds, gpu, error))
    return status;
  schedule->resident_worlds = std::min(o.worlds, last.resident * gpu.multiProcessorCount);
  schedule->party = party_for(last, o.worlds, schedule->resident_worlds);
  return TS_OK;
}

}  // namespace

#endif
