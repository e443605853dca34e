# The tilestep command, and the scenes that it finds by name.
fs = import('fs')
scenes_source = meson.project_source_root() / 'scenes'
scenes_parent = get_option('prefix') / get_option('datadir') / 'tilestep'
bin_folder = get_option('prefix') / get_option('bindir')

tools_args = [
  '-D_DEFAULT_SOURCE',
  '-DSCENES_FROM_INSTALL="@0@"'.format(fs.relative_to(scenes_parent / 'scenes', bin_folder)),
  '-DSCENES_FROM_BUILD="@0@"'.format(fs.relative_to(scenes_source, meson.current_build_dir())),
]
tools_base_dep = declare_dependency(
  compile_args: tools_args,
  include_directories: include_directories('..'),
  dependencies: [
    tilestep_dep,
    mujoco_dep,
    dependency('libcjson', include_type: 'system'),
    meson.get_compiler('c').find_library('m'),
  ],
)

# All but main, so that the tests can link it.
tools_lib = static_library(
  'tilestep_tools',
  'bench.c',
  'check/check.c',
  'check/distance.c',
  'check/reference.c',
  'check/table.c',
  'check/verdict.c',
  'clock.c',
  'file.c',
  'host_field.c',
  'info.c',
  'message.c',
  'mujoco_log.c',
  'npy.c',
  'options.c',
  'outcome.c',
  'progress.c',
  'report.c',
  'run.c',
  'scene.c',
  'scene_json.c',
  'simulation.c',
  'snapshot_load.c',
  'snapshot_save.c',
  dependencies: tools_base_dep,
)
tools_dep = declare_dependency(link_with: tools_lib, dependencies: tools_base_dep)

tilestep_exe = executable(
  'tilestep',
  'main.c',
  dependencies: tools_dep,
  install: true,
  install_rpath: '$ORIGIN' / fs.relative_to(get_option('prefix') / get_option('libdir'), bin_folder),
)
install_subdir(scenes_source, install_dir: get_option('datadir') / 'tilestep')
