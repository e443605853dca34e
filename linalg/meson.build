tile_kernels = static_library('tile_kernels', 'tile_plain.c',
  include_directories: root,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
