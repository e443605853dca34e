// The limits that a container, or any other control group, sets on this process.
#include "base/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The file's first or second number. "max", -1 and a missing file all mean no limit.
static double read_limit(const char *folder, const char *name, int place) {
  char path[2 * PATH_MAX], text[64], *next = text;
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  if (!file) return HUGE_VAL;
  if (!fgets(text, sizeof text, file)) text[0] = '\0';
  (void)fclose(file);
  long long value = 0;
  for (int i = 0; i <= place; i++) value = strtoll(next, &next, 10);
  return value > 0 ? (double)value : HUGE_VAL;
}

static void take_quota(ts_cgroup_limits *limits, double quota, double period) {
  if (isfinite(period)) limits->cores = fmin(limits->cores, quota / period);
}

static void read_group(ts_cgroup_limits *limits, const char *folder) {
  take_quota(limits, read_limit(folder, "cpu.max", 0), read_limit(folder, "cpu.max", 1));
  take_quota(limits, read_limit(folder, "cpu.cfs_quota_us", 0),
             read_limit(folder, "cpu.cfs_period_us", 0));
  limits->bytes = fmin(limits->bytes, read_limit(folder, "memory.max", 0));
  limits->bytes = fmin(limits->bytes, read_limit(folder, "memory.limit_in_bytes", 0));
}

// A line of the list is "ID:CONTROLLERS:GROUP". A container may see its own group as the top of the
// mount, which the walk upwards also reaches.
ts_cgroup_limits ts_read_cgroup(const char *list, const char *mount) {
  ts_cgroup_limits limits = {HUGE_VAL, HUGE_VAL};
  FILE *file = fopen(list, "re");
  if (!file) return limits;
  char line[PATH_MAX], folder[PATH_MAX];
  while (fgets(line, sizeof line, file)) {
    char *group = line;
    (void)strsep(&group, ":");
    const char *controllers = strsep(&group, ":");
    if (!group) continue;
    if (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory")) continue;
    group[strcspn(group, "\n")] = '\0';
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
      *end = '\0';
      int length = snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group);
      if (length < (int)sizeof folder) read_group(&limits, folder);
    }
  }
  (void)fclose(file);
  return limits;
}
