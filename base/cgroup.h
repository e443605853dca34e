// The limits that a container, or any other control group, sets on this process.
#ifndef TS_BASE_CGROUP_H
#define TS_BASE_CGROUP_H

#define TS_CGROUP_LIST "/proc/self/cgroup"
#define TS_CGROUP_MOUNT "/sys/fs/cgroup"

// Each is the least over the process's group and those above it, or infinite without a limit.
typedef struct {
  double cores;  // CPU time for each unit of real time
  double bytes;
} ts_cgroup_limits;

// Reads versions 1 and 2. `list` names the process's groups, which lie under `mount`.
ts_cgroup_limits ts_read_cgroup(const char *list, const char *mount);

#endif
