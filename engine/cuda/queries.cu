// Launches queries: one block of one warp is the team of one world.
#define TS_ONE_WARP 1
#include "engine/cuda/queries.h"
#include "engine/query/answer.h"

namespace {

constexpr int kDefaultShared = 48 << 10, kMostShared = 96 << 10;  // bytes, on every supported GPU

enum Group { kRefresh, kSandbox, kRecompute, kFields };

// Fast memory is a slab or shared memory by a choice at run time, so that the code exists once.
template <Group group>
__global__ void __maxnreg__(128)
    ts_query_kernel(const __grid_constant__ ts_launch launch,
                    const __grid_constant__ ts_query query, bool in_slab) {
  extern __shared__ __align__(16) float shared[];
  const ts_workspace &space = launch.space;
  int index = (int)blockIdx.x, slab = index % space.nslab;
  if (launch.job.mask && !launch.job.mask[index]) return;
  ts_world w = {&launch.m, &launch.data, index};
  w.fast = in_slab ? space.slabs + slab * space.slab_stride : shared;
  w.slab_lock = in_slab && space.slab_locks ? space.slab_locks + slab : NULL;
  ts_slab_take(&w);
  if constexpr (group == kRefresh) ts_refresh_world(&w);
  if constexpr (group == kSandbox) ts_answer_in_sandbox(&w, &query);
  if constexpr (group == kRecompute) ts_recompute_world(&w);
  if constexpr (group == kFields) ts_answer_from_fields(&w, &query);
  ts_barrier();
  ts_slab_give(&w);
}

bool needs_slab(int words, const ts_batch_options &options) {
  return words > (options.force_slab == 2 ? 0 : kMostShared / 4);
}

}  // namespace

size_t ts_query_slab_words(const ts_tables &m, const ts_batch_options &options) {
  int words = ts_most_query_words(&m, 1);
  return needs_slab(words, options) ? (size_t)words : 0;
}

cudaError_t ts_launch_query(const ts_launch &launch, const ts_batch_options &options,
                            cudaStream_t stream) {
  const ts_query *query = launch.job.query;
  auto kernel = query->kind == TS_QUERY_REFRESH         ? ts_query_kernel<kRefresh>
                : query->kind == TS_QUERY_RECOMPUTE     ? ts_query_kernel<kRecompute>
                : query->kind < TS_QUERY_CONTACT_FORCES ? ts_query_kernel<kSandbox>
                                                        : ts_query_kernel<kFields>;
  int words = ts_query_words(&launch.m, query->kind, 1);
  bool in_slab = needs_slab(words, options);
  int bytes = in_slab ? 0 : 4 * words;
  if (bytes > kDefaultShared) {
    cudaError_t result =
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostShared);
    if (result != cudaSuccess) return result;
  }
  void *arguments[] = {(void *)&launch, (void *)query, &in_slab};
  return cudaLaunchKernel((const void *)kernel, options.worlds, 32, arguments, bytes, stream);
}
