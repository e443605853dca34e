engine_sources = files('access.c', 'batch.c', 'cpu/backend.c', 'cpu/workers.c', 'rays/call.c')
engine_args = []
cuda_objects = []
cuda_deps = []

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
if nvcc.found()
  subdir('cuda')
endif
