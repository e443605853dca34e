base_sources = files('error.c', 'workers.c')
