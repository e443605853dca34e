# The built-in step kernels, which step any model until its own are compiled.
# Each row is name: [kind of kernel, whether its fast memory is device memory, features].
kernels = {
  'built_in_forces': ['FORCES', 0, '~0'],
  'built_in_collide': ['COLLIDE', 0, '~0'],
  'built_in_solve': ['SOLVE', 0, '~0'],
  'built_in_off_chip': ['STEP', 1, '~0'],
  'lean_forces': ['FORCES', 0, 'TS_LEAN_FEATURES'],
  'lean_collide': ['COLLIDE', 0, 'TS_LEAN_FEATURES'],
  'lean_solve': ['SOLVE', 0, 'TS_LEAN_FEATURES'],
}
if get_option('fast_mode')
  engine_args += '-DTS_HAVE_FAST_MODE'
endif

nvcc_args = [
  '-std=c++17', '-O3', ablation_args, gencode_args,
  '-fmad=false', '-ftz=false', '-prec-div=true', '-prec-sqrt=true',
  '-Xcompiler', '-fPIC,-fvisibility=hidden,-fno-exceptions,-fno-threadsafe-statics,-ffp-contract=off',
  '-I' + meson.project_source_root(), '-I' + meson.project_source_root() / 'include',
  '--keep', '--keep-dir', '@PRIVATE_DIR@',  # the PTX is checked for float atomics
  '-MD', '-MF', '@DEPFILE@',
]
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

units = {}
foreach name : ['backend', 'cameras', 'fence', 'queries', 'specialized', 'stepper']
  units += {name: [name + '.cu', []]}
endforeach
libraries_arg = '-DTS_CUDA_LIBRARIES="@0@"'.format(cuda_library_dirs[0])
units += {'cholesky': ['../../linalg/batched/cuda.cu', [libraries_arg]]}
units += {'measure': ['../../linalg/measure/module.cu', [libraries_arg]]}
foreach name, settings : kernels
  units += {name: ['step_kernel.cu', [
    settings[0] == 'FORCES' ? ['-Xptxas', '-dscm=cs'] : [],  # streaming stores for its fields
    '-DTS_BUILT_IN=ts_' + name,
    '-DTS_KERNEL_NAME=ts_run_' + name,
    '-DTS_KERNEL_KIND=TS_KERNEL_' + settings[0],
    '-DTS_OFF_CHIP=@0@'.format(settings[1]),
    '-DTS_FEATURES=' + settings[2],
    '-DTS_REGISTERS=128',
  ]]}
endforeach
foreach name, unit : units
  object = custom_target(name,
    input: unit[0],
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, nvcc_args, unit[1], '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  if name == 'measure'
    measure_object = object
  else
    cuda_objects += object
  endif
endforeach

cuda_deps = [
  cc.find_library('cudart_static', dirs: cuda_library_dirs, static: true),
  cc.find_library('dl'),
  cc.find_library('rt'),
]
engine_args += '-DTS_HAVE_CUDA'
