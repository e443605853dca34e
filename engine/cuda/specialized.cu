// Requesting a batch's specialised kernels from engine/jit, and loading their cubins.
#include <stdio.h>
#include <stdlib.h>

#include "engine/cuda/specialized.h"

namespace {

void end_compilations(ts_specialized *s) {
  for (ts_compilation *&compilation : s->compilation) {
    if (compilation) ts_compile_end(compilation);
    compilation = NULL;
  }
}

void give_up(ts_specialized *s, const char *cause, ts_kernel_facts *facts) {
  (void)snprintf(facts->reason, sizeof facts->reason, "%s", cause);
  (void)snprintf(facts->warning, sizeof facts->warning,
                 "using the built-in kernels, which are slower: %.460s", cause);
  facts->pending = 0;
  end_compilations(s);
}

// Returns NULL, or what went wrong.
const char *load(ts_specialized *s, int i, ts_kernel_shape shape, const ts_gpu *gpu) {
#if CUDART_VERSION < 12080
  return "loading a model's own kernels needs a build with CUDA 12.8 or later";
#else
  ts_loaded_library *loaded = (ts_loaded_library *)calloc(1, sizeof *loaded);
  if (!loaded) return "out of memory";
  loaded->older = s->libraries;
  s->libraries = loaded;
  char name[32];
  (void)snprintf(name, sizeof name, "ts_run_%s", ts_kernel_name(shape));
  size_t bytes;
  const void *image = ts_compile_image(s->compilation[i], &bytes);
  cudaLibrary_t library = NULL;
  cudaKernel_t kernel = NULL;
  cudaError_t result = cudaLibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0);
  if (!result) loaded->library = library;
  if (!result) result = cudaLibraryGetKernel(&kernel, library, name);
  if (!result) {
    result = cudaFuncSetAttribute((const void *)kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  gpu->block_shared_bytes - TS_STATIC_SHARED_BYTES);
  }
  s->function[i] = kernel;
  return result ? cudaGetErrorString(cudaGetLastError()) : NULL;
#endif
}

}  // namespace

void ts_specialized_request(ts_specialized *s, const ts_launch_plan *plan, ts_batch *batch,
                            const ts_batch_options *options, int arch) {
  ts_kernel_facts *facts = &batch->kernels;
  const char *setting = getenv("TILESTEP_SPECIALIZE");
  if (setting && strcmp(setting, "0") == 0) {
    facts->specialized = facts->pending = 0;
    (void)snprintf(facts->reason, sizeof facts->reason, "TILESTEP_SPECIALIZE is 0");
    return;
  }
  bool same = true, written = true;
  for (int i = 0; i < plan->count; i++) {
    char *source = ts_kernel_source(&batch->tables, batch->model->tables.tile_pattern, options,
                                    plan->launch[i].shape);
    written &= source != NULL;
    same &= source && s->source[i] && strcmp(source, s->source[i]) == 0;
    free(s->source[i]);
    s->source[i] = source;
  }
  if (same) return;
  facts->specialized = 0;
  end_compilations(s);
  if (!written) return give_up(s, "out of memory", facts);
  for (int i = 0; i < plan->count; i++) {
    s->compilation[i] =
        ts_kernel_compile(s->source[i], plan->launch[i].shape, options->mode, arch, NULL);
  }
  facts->pending = 1;
  (void)snprintf(facts->reason, sizeof facts->reason, "the model's own are being compiled");
}

bool ts_specialized_poll(ts_specialized *s, bool wait) {
  for (ts_compilation *compilation : s->compilation) {
    if (compilation && ts_compile_poll(compilation, wait) == TS_COMPILING) return false;
  }
  return true;
}

void ts_specialized_load(ts_specialized *s, const ts_launch_plan *plan, const ts_gpu *gpu,
                         ts_kernel_facts *facts) {
  bool cached = true;
  for (int i = 0; i < plan->count; i++) {
    const char *trouble = ts_compile_trouble(s->compilation[i]);
    if (ts_compile_poll(s->compilation[i], false) != TS_COMPILED) return give_up(s, trouble, facts);
    if (trouble) (void)snprintf(facts->warning, sizeof facts->warning, "%s", trouble);
    cached &= ts_compile_was_cached(s->compilation[i]);
  }
  const char *fault = NULL;
  for (int i = 0; !fault && i < plan->count; i++) fault = load(s, i, plan->launch[i].shape, gpu);
  if (fault) return give_up(s, fault, facts);
  end_compilations(s);
  facts->pending = 0;
  facts->specialized = 1;
  (void)snprintf(facts->reason, sizeof facts->reason, "compiled for this model%s",
                 cached ? ", and found in the cache" : " by NVRTC");
}

void ts_specialized_free(ts_specialized *s) {
  end_compilations(s);
  for (char *source : s->source) free(source);
  while (ts_loaded_library *loaded = s->libraries) {
    s->libraries = loaded->older;
#if CUDART_VERSION >= 12080
    if (loaded->library) cudaLibraryUnload((cudaLibrary_t)loaded->library);
#endif
    free(loaded);
  }
}
