check_dep = dependency('check')
test_args = ['-DTS_SOURCE_DIR="@0@"'.format(meson.project_source_root())]
harness = static_library('harness', 'harness.c', 'oracle.c', '../cli/check/error_measure.c',
  'engine/edits.c', 'engine/scratch_cache.c', 'engine/twins.c', 'engine/variant.c',
  c_args: test_args,
  dependencies: [internals_dep, check_dep],
)

# The same measure for the tests in Python, through random/error_measure.py.
error_measure = shared_module('error_measure', '../cli/check/error_measure.c', '../cli/check/verdict.c',
  include_directories: root,
  dependencies: system_deps,
)

# Each is FOLDER/test_NAME.c.
suites = [
  'engine/broad_phase',
  'base/workers',
  'engine/cases',
  'engine/convex_pairs',
  'engine/convex_rest',
  'engine/convex_search',
  'engine/dynamics',
  'engine/hfield',
  'engine/isolation',
  'engine/jit',
  'engine/kinds',
  'engine/outputs',
  'engine/precision',
  'engine/queries',
  'engine/rays',
  'engine/recording',
  'engine/sensors',
  'engine/shape_pairs',
  'engine/sleep',
  'engine/soak',
  'engine/stages',
  'engine/tendons',
  'engine/vary',
  'engine/actuators',
  'engine/batch',
  'engine/cuda',
  'engine/cuda_queries',
  'engine/cuda_specialized',
  'engine/launch_plan',
  'engine/kernel_source',
  'engine/piles',
  'linalg/cholesky',
  'linalg/envelope',
  'linalg/scalar',
  'models/capacity',
  'models/load',
  'solver/iterations',
  'solver/islands',
]
# These are left out under the sanitizers, where the scenes of .ci/scenes.txt take their stages.
long_suites = ['actuators', 'cases', 'hfield', 'kernel_source', 'kinds', 'outputs', 'piles', 'precision',
               'shape_pairs', 'sleep', 'soak', 'stages', 'vary']
foreach suite : suites
  folder = suite.split('/')[0]
  name = suite.split('/')[1]
  program = executable('test_' + name, folder / 'test_' + name + '.c',
    c_args: test_args,
    link_with: harness,
    dependencies: [internals_dep, check_dep, dependency('libcjson', include_type: 'system')],
  )
  test(name, program, suite: name in long_suites ? [folder, 'long'] : folder, timeout: 600)
  if name == 'jit'
    test('jit_nvrtc', program, args: 'nvrtc', suite: folder, timeout: 600)
  endif
  if name in ['outputs', 'recording']
    test(name + '_cuda', program, args: 'cuda', suite: folder, timeout: 600)
  endif
endforeach

program = executable('test_batched', 'linalg/test_batched.c',
  build_rpath: '$ORIGIN/..',  # for libtilestep_measure.so
  link_with: harness,
  dependencies: [internals_dep, check_dep],
)
test('batched', program, suite: 'linalg')
test('batched_cuda', program, args: 'cuda', suite: 'linalg', timeout: 600)

subdir('emulator')
subdir('tools')
subdir('python')
subdir('fuzz')
subdir('recorded')
subdir('compatibility')

test('random_models', python,
  args: ['-B', files('random/compare.py'), libtilestep],
  depends: error_measure,
  suite: ['engine', 'long'],
  timeout: 600,
)
test('extreme_models', python,
  args: ['-B', files('random/compare.py'), libtilestep, '--extreme', '--first=60', '--models=40'],
  depends: error_measure,
  suite: ['engine', 'long'],
  timeout: 600,
)
