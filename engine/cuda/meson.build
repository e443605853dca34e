# The step kernels, from lean to general; a model takes the first that can step it, and a relay of
# legs if no kernel of the whole step can.
# Name: leg, features, teams of one warp, no shared memory, registers a thread.
uncommon = 'TS_FEATURE_WRAPPING|TS_FEATURE_ACTIVATION|TS_FEATURE_RARE'
usual = '~TS_FEATURE_RARE'
convex = '~(TS_FEATURE_HFIELD|TS_FEATURE_RARE)'
pyramids = '~(TS_FEATURE_CONES|TS_FEATURE_RARE)'
kernels = {
  'tiny': ['WHOLE_STEP', 'TS_FEATURE_SOLIDS', 1, 0, 64],
  'lean': ['WHOLE_STEP', 'TS_FEATURE_SOLIDS', 1, 0, 96],
  'warp': ['WHOLE_STEP', '~(TS_FEATURE_TILES|TS_FEATURE_CONVEX|@0@)'.format(uncommon), 1, 0, 128],
  'forces': ['LEG_FORCES', usual, 0, 0, 64],
  'forces_full': ['LEG_FORCES', '~0', 0, 0, 128],
  'search': ['LEG_SEARCH', convex, 1, 0, 96],
  'touch': ['LEG_TOUCH', convex, 1, 0, 96],
  'collide_plain': ['LEG_COLLIDE', '~(TS_FEATURE_CONVEX|TS_FEATURE_RARE)', 1, 0, 64],
  'collide_convex': ['LEG_COLLIDE', convex, 1, 0, 128],
  'collide_full': ['LEG_COLLIDE', '~0', 0, 0, 128],
  'solve_crowd': ['LEG_SOLVE', pyramids, 1, 0, 128],
  'solve_warp': ['LEG_SOLVE', pyramids, 1, 0, 168],
  'solve': ['LEG_SOLVE', pyramids, 0, 0, 80],
  'solve_full': ['LEG_SOLVE', '~0', 0, 0, 128],
  'slab': ['WHOLE_STEP', '~0', 0, 1, 128],
}

# Fast mode tries its own copies first. For the rarer features it has none.
if get_option('fast_mode')
  copies = {}
  foreach name, settings : kernels
    if settings[1] != '~0'
      copies += {'fast_' + name: settings}
    endif
  endforeach
  kernels = copies + kernels
  engine_args += '-DTS_HAVE_FAST_MODE'
endif

kernel_list = ''
foreach name, settings : kernels
  kernel_list += 'X(@0@) '.format(name)
endforeach
configure_file(output: 'kernel_list.h', configuration: {'TS_KERNELS(X)': kernel_list})

exact_args = ['-fmad=false', '-ftz=false', '-prec-div=true', '-prec-sqrt=true']
fast_args = ['--use_fast_math', '-DTS_FAST_MATH']
nvcc_args = [
  '-std=c++17', '-O3', ablation_args,
  '-Xcompiler', '-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics,-ffp-contract=off',
  '-I' + meson.project_source_root(), '-I' + meson.project_source_root() / 'engine',
  '-include', meson.current_build_dir() / 'kernel_list.h',
  '--keep', '--keep-dir', '@PRIVATE_DIR@',  # the PTX is checked for float atomics
  '-MD', '-MF', '@DEPFILE@',
]
foreach arch : get_option('gpu_archs')
  if arch.to_int() < 80
    error('the CUDA backend needs architecture 80 or later, not ' + arch)
  endif
  nvcc_args += ['-gencode', 'arch=compute_@0@,code=sm_@0@'.format(arch)]
endforeach
nvcc_args += ['-gencode', 'arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_archs')[-1])]
if get_option('werror')
  nvcc_args += ['-Werror', 'all-warnings']
endif

# nvcc names its own library folders in a dry run.
cuda_library_dirs = []
dry_run = run_command(nvcc, '--dryrun', '-c', files('backend.cu'), check: true).stderr()
foreach word : dry_run.replace('"', ' ').split()
  if word.startswith('-L') and not word.endswith('stubs')
    cuda_library_dirs += word.substring(2)
  endif
endforeach

units = {'backend': ['backend.cu', []], 'queries': ['queries.cu', []]}
units += {'cholesky': ['../../linalg/batched/cuda.cu',
                       ['-DTS_CUDA_LIBRARIES="@0@"'.format(cuda_library_dirs[0])]]}
foreach name, settings : kernels
  units += {'step_' + name: ['step_kernel.cu', [
    settings[0] == 'LEG_FORCES' ? ['-Xptxas', '-dscm=cs'] : [],  # its fields only stream out
    '-DTS_KERNEL=' + name,
    '-DTS_LEG=TS_' + settings[0],
    '-DTS_FEATURES=(@0@)'.format(settings[1]),
    '-DTS_ONE_WARP=@0@'.format(settings[2]),
    '-DTS_IN_SLAB=@0@'.format(settings[3]),
    '-DTS_REGISTERS=@0@'.format(settings[4]),
  ]]}
endforeach
foreach name, unit : units
  cuda_objects += custom_target(name,
    input: unit[0],
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, nvcc_args, name.startswith('step_fast_') ? fast_args : exact_args, unit[1],
              '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

cuda_deps = [
  cc.find_library('cudart_static', dirs: cuda_library_dirs, static: true),
  cc.find_library('dl'),
  cc.find_library('rt'),
]
engine_args += '-DTS_HAVE_CUDA'
