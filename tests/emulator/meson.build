# The sanitizers cannot follow a switch between fibers.
if get_option('b_sanitize') == 'none' and add_languages('cpp', required: false, native: false)
  emulator = static_library('emulator', 'step.cc', 'cholesky.cc',
    cpp_args: ['-ffp-contract=off', '-fno-tree-vectorize', '-Wno-unknown-pragmas'],
    include_directories: root,
    override_options: ['cpp_std=c++17', 'optimization=0'],
  )
  program = executable('test_emulated_gpu', 'test_emulated_gpu.c',
    c_args: test_args,
    link_with: [emulator, harness],
    dependencies: [internals_dep, check_dep],
  )
  test('emulated_gpu', program, suite: 'engine', timeout: 600)
  program = executable('test_emulated_batched', '../linalg/test_batched.c',
    c_args: '-DEMULATED',
    link_with: [emulator, harness],
    dependencies: [internals_dep, check_dep],
  )
  test('emulated_batched', program, suite: 'linalg', timeout: 600)
endif
