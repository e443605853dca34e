engine_sources = files('access.c', 'batch.c', 'cpu/backend.c', 'launch_plan.c', 'outputs.c', 'rays/call.c')
engine_sources += files('cpu/queries.c', 'query/calls.c', 'vary/calls.c')
engine_sources += files(
  'cameras/calls.c',
  'cameras/meshes.c',
  'cameras/presplit.c',
  'cameras/store.c',
  'cameras/textures.c',
  'cameras/visuals.c',
  'cpu/cameras.c',
  'recording/comparison.c',
  'recording/crc32.c',
  'recording/diff.c',
  'recording/player.c',
  'recording/reader.c',
  'recording/recorder.c',
  'recording/replay.c',
  'recording/stages.c',
  'recording/state_ring.c',
  'recording/trajectory.c',
  'recording/writer.c',
)
engine_args = []
cuda_objects = []
cuda_deps = []

subdir('cuda/toolkit')
subdir('jit')

if no_cuda == ''
  subdir('cuda')
else
  engine_args += '-DTS_WHY_NO_CUDA="@0@"'.format(no_cuda.replace('"', '').replace('\\', '/'))
endif
