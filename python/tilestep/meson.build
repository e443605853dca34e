# The Python package. It can also be imported from the build folder, with PYTHONPATH=build/python.
headers = interpreter.dependency(required: wheel, include_type: 'system')
have_package = headers.found() and cc.has_header('Python.h', dependencies: headers, required: wheel)
if not have_package
  subdir_done()
endif

modules = [
  '__init__.py',
  '__main__.py',
  '_arrays.py',
  '_batch.py',
  '_c.py',
  '_checks.py',
  '_collection.py',
  '_contract.py',
  '_dlpack.py',
  '_fallback.py',
  '_graphs.py',
  '_layers.py',
  '_layout.py',
  '_learning.py',
  '_lifetimes.py',
  '_model.py',
  '_mujoco_worlds.py',
  '_native.pyi',
  '_overflow.py',
  '_ppo.py',
  '_rollout.py',
  '_scene.py',
  '_slices.py',
  '_streams.py',
  '_tracing.py',
  '_xla.py',
  'cameras.py',
  'env.py',
  'gym.py',
  'jax.py',
  'kernels.py',
  'linalg.py',
  'named.py',
  'py.typed',
  'rays.py',
  'recording.py',
  'rsl.py',
  'sharding.py',
  'sim.py',
  'snapshot.py',
  'tasks.py',
  'train.py',
  'video.py',
  'view.py',
  'viewer.py',
]

mjlab_modules = files(
  'mjlab/__init__.py',
  'mjlab/__main__.py',
  'mjlab/_accelerate.py',
  'mjlab/_cameras.py',
  'mjlab/_constants.py',
  'mjlab/_fields.py',
  'mjlab/_flags.py',
  'mjlab/_parts.py',
  'mjlab/_patches.py',
  'mjlab/_rays.py',
  'mjlab/_recording.py',
  'mjlab/_replay.py',
  'mjlab/_resets.py',
  'mjlab/_schedule.py',
  'mjlab/_simulation.py',
  'mjlab/_state.py',
  'mjlab/_trees.py',
  'mjlab/_variants.py',
)

playground_modules = files(
  'playground/__init__.py',
  'playground/_patches.py',
  'playground/_physics.py',
  'playground/_structs.py',
)

native = interpreter.extension_module('_native', '../native/capsules.c', '../native/xla.c',
  dependencies: [tilestep_dep, headers, system_deps],
  limited_api: '3.10',
  install: wheel,
  install_rpath: '$ORIGIN',
  subdir: 'tilestep',
)

if wheel
  interpreter.install_sources(modules, subdir: 'tilestep')
  interpreter.install_sources(mjlab_modules, subdir: 'tilestep/mjlab')
  interpreter.install_sources(playground_modules, subdir: 'tilestep/playground')
else
  here = meson.current_build_dir()
  run_command('ln', '-sfn', files(modules), scenes_source, here, check: true)
  foreach package : ['mjlab', 'playground']
    run_command('ln', '-sfn', meson.current_source_dir() / package, here, check: true)
  endforeach
  run_command('ln', '-sfn', '../../tools', here / 'bin', check: true)
endif
