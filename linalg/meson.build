tile_kernels = static_library('tile_kernels', 'tile_plain.c',
  include_directories: root,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# The batched Cholesky's CPU path. Like the tile kernels, it is vectorised.
batched_cpu = static_library('batched_cpu', 'batched/cpu.c',
  include_directories: root,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
linalg_sources = files('batched/calls.c')
