// The pool of threads, and the container's limits that size it.
#include <math.h>

#include "base/cgroup.h"
#include "base/workers.h"
#include "tests/harness.h"

#define GROUPS TS_SOURCE_DIR "/tests/base/cgroups/"

static const struct {
  const char *list, *mount;
  double cores, bytes;
} groups[] = {
    {GROUPS "v2/nested", GROUPS "v2", 1.5, 2000},  // the parent's quota, and its own memory
    {GROUPS "v2/unlimited", GROUPS "v2", HUGE_VAL, HUGE_VAL},
    {GROUPS "v1/container", GROUPS "v1", 3, 5000},  // its group is the top of the mount
    {GROUPS "absent", GROUPS "v1", HUGE_VAL, HUGE_VAL},
};

START_TEST(a_groups_limits_are_found) {
  ts_cgroup_limits limits = ts_read_cgroup(groups[_i].list, groups[_i].mount);
  ck_assert_msg(limits.cores == groups[_i].cores && limits.bytes == groups[_i].bytes,
                "%g cores and %g bytes", limits.cores, limits.bytes);
}
END_TEST

START_TEST(a_quota_limits_the_cores) {
  ck_assert_int_eq(ts_cores_within(0.2), 1);
  ck_assert_int_eq(ts_cores_within(1), 1);
  ck_assert_int_eq(ts_cores_within(1.5), ts_cores_within(HUGE_VAL) > 1 ? 2 : 1);
  ck_assert_int_eq(ts_cores_within(1e9), ts_cores_within(HUGE_VAL));
}
END_TEST

START_TEST(only_threads_with_a_core_of_their_own_poll) {
  ts_workers *workers = ts_workers_start(ts_usable_cores() + _i);
  ck_assert_int_eq(ts_workers_poll(workers), !_i);
  ts_workers_stop(workers);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("workers");
  tcase_add_loop_test(tests, a_groups_limits_are_found, 0, COUNT(groups));
  tcase_add_test(tests, a_quota_limits_the_cores);
  tcase_add_loop_test(tests, only_threads_with_a_core_of_their_own_poll, 0, 2);
  return run_tests(tests);
}
