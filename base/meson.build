base_sources = files('cgroup.c', 'error.c', 'workers.c')
