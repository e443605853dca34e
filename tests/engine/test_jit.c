// The run-time compiler and its cache, with no GPU. With the argument "nvrtc" it runs the tests
// that compile, and otherwise those that do not.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/jit/cache.h"
#include "engine/jit/compile.h"
#include "engine/jit/embedded.h"
#include "tests/engine/scratch_cache.h"
#include "tests/harness.h"

enum { ABANDONED_SLOTS = 4 };

static const char kernel[] =
    "#include <float.h>\n#include <limits.h>\n#include <math.h>\n"
    "#include \"tilestep.h\"\n#include \"engine/jit/compile.h\"\n"
    "static_assert(offsetof(ts_fact, value) == sizeof(int64_t), \"\");\n"
    "extern \"C\" __global__ void fill(float *x) { *x = TS_FAST ? INFINITY : FLT_MAX; }\n";
static const char *const flags[] = {"-arch=sm_80", "-default-device", NULL};

#define ck_trouble(compilation, words)                                                \
  do {                                                                                \
    const char *said = ts_compile_trouble(compilation);                               \
    ck_assert_msg(said &&strstr(said, words), "it says %s", said ? said : "nothing"); \
  } while (0)

// Polls for up to a minute.
#define ck_eventually(condition)                  \
  for (int tries = 0; !(condition); usleep(2000)) \
  ck_assert_msg(tries++ < 30000, "never: %s", #condition)

static ts_cache_entry entry_of(const char *source) {
  ts_cache_entry entry;
  ts_cache_locate(&entry, ts_embedded_digest, source, flags);
  return entry;
}

static ts_cache_path cubin_of(const char *source) {
  ts_cache_entry entry = entry_of(source);
  return ts_cache_file(&entry, ".cubin");
}

static bool exists(ts_cache_path path) { return access(path.text, F_OK) == 0; }

static int open_file(ts_cache_path path) {
  int file = open(path.text, O_RDWR | O_CREAT, 0600);
  ck_assert_int_ge(file, 0);
  return file;
}

// ---- Compiles, and ways to hold them up ----

static ts_compilation *finished(const char *source, ts_compile_state expected) {
  ts_compilation *c = ts_compile_begin(source, flags);
  ck_assert_msg(ts_compile_poll(c, true) == expected, "it says %s", ts_compile_trouble(c));
  return c;
}

static bool holds_cubin(ts_compilation *c) {
  size_t bytes = 0;
  const void *image = ts_compile_poll(c, true) == TS_COMPILED ? ts_compile_image(c, &bytes) : NULL;
  return image && memcmp(image, "\177ELF", 4) == 0 && memmem(image, bytes, "fill", 4);
}

static int exit_status(pid_t child) {
  int status = -1;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert(WIFEXITED(status));
  return WEXITSTATUS(status);
}

static int open_lock_file(void) {
  ts_cache_entry entry = entry_of(kernel);
  ck_assert_int_eq(ts_cache_make_folder(&entry), 0);
  return open_file(in_folder("new/cache/lock"));
}

// Every compile waits until the result is closed.
static int lock_all_keys(void) {
  int file = open_lock_file();
  ck_assert_int_eq(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}), 0);
  return file;
}

// A process that holds a lock on those bytes, or 0. A length of 0 reaches to the end.
static pid_t lock_holder(int file, off_t first, off_t length) {
  struct flock range = {.l_type = F_WRLCK, .l_start = first, .l_len = length};
  ck_assert_int_eq(fcntl(file, F_GETLK, &range), 0);
  return range.l_type == F_UNLCK ? 0 : range.l_pid;
}

// Compilers then hang as they read NVRTC from a pipe, until the result is closed.
static int stall_nvrtc(void) {
  ts_cache_path path = in_folder("pipe");
  ck_assert_int_eq(mkfifo(path.text, 0600), 0);
  set_path("TILESTEP_NVRTC", "pipe");
  return open_file(path);
}

// ---- With NVRTC ----

START_TEST(a_warm_cache_gives_the_same_cubin_without_nvrtc) {
  ts_compilation *cold = finished(kernel, TS_COMPILED);
  ck_assert(holds_cubin(cold) && !ts_compile_was_cached(cold) && !ts_compile_trouble(cold));
  ck_assert(wait(NULL) == -1 && errno == ECHILD);  // the caller has no child to reap

  ts_cache_path from = in_folder("new/cache"), to = in_folder("moved");
  ck_assert_int_eq(rename(from.text, to.text), 0);
  set_path("TILESTEP_CACHE_DIR", "moved");
  set_path("TILESTEP_NVRTC", "missing.so");
  ts_compilation *warm = ts_compile_begin(kernel, flags);
  ck_assert_int_eq(ts_compile_poll(warm, false), TS_COMPILED);
  ck_assert(ts_compile_was_cached(warm) && !ts_compile_trouble(warm));
  size_t bytes[2];
  const void *images[] = {ts_compile_image(cold, &bytes[0]), ts_compile_image(warm, &bytes[1])};
  ck_assert_uint_eq(bytes[0], bytes[1]);
  ck_assert_mem_eq(images[0], images[1], bytes[0]);
  ts_compile_end(cold);
  ts_compile_end(warm);
}
END_TEST

enum { CHANGED_BYTE, TRUNCATED, EMPTIED, ANOTHER_KEYS, DAMAGES };

START_TEST(a_damaged_entry_is_reported_and_replaced) {
  ts_compile_end(finished(kernel, TS_COMPILED));
  ts_cache_path path = cubin_of(kernel), other = cubin_of("");
  int file = open_file(path);
  if (_i == CHANGED_BYTE) ck_assert_int_eq(pwrite(file, "?", 1, 2), 1);
  if (_i == TRUNCATED) ck_assert_int_eq(ftruncate(file, lseek(file, 0, SEEK_END) - 1), 0);
  if (_i == EMPTIED) ck_assert_int_eq(ftruncate(file, 0), 0);
  close(file);
  if (_i == ANOTHER_KEYS) {
    ts_compile_end(finished("", TS_COMPILED));
    ck_assert_int_eq(rename(other.text, path.text), 0);
  }
  ts_compilation *again = finished(kernel, TS_COMPILED), *healed = finished(kernel, TS_COMPILED);
  ck_assert(holds_cubin(again) && !ts_compile_was_cached(again));
  ck_trouble(again, "damaged");
  ck_assert(ts_compile_was_cached(healed) && !ts_compile_trouble(healed));
  ts_compile_end(again);
  ts_compile_end(healed);
}
END_TEST

enum { UNDER_A_FILE, ENTRY_IS_A_FOLDER, NO_FOLDER, OBSTACLES };  // each of which stops root too

START_TEST(an_unwritable_cache_is_reported_and_the_cubin_is_usable) {
  if (_i == UNDER_A_FILE) close(open_file(in_folder("new")));
  if (_i == ENTRY_IS_A_FOLDER) {
    ts_cache_path path = cubin_of(kernel);
    close(open_lock_file());
    ck_assert_int_eq(mkdir(path.text, 0700), 0);
  }
  if (_i == NO_FOLDER) {
    unsetenv("TILESTEP_CACHE_DIR");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
  }
  ts_compilation *c = finished(kernel, TS_COMPILED);
  ck_assert(holds_cubin(c));
  ck_trouble(c, _i == NO_FOLDER ? "has no folder" : "cannot write to the kernel cache /tmp/");
  ts_compile_end(c);
}
END_TEST

START_TEST(a_compile_error_is_named_and_nothing_is_printed) {
  const char *source = "#warning an error follows\n__global__ void fill() { unknown(); }";
  int printed = open_file(in_folder("printed"));
  ck_assert(dup2(printed, STDOUT_FILENO) >= 0 && dup2(printed, STDERR_FILENO) >= 0);
  ts_compilation *c = finished(source, TS_NOT_COMPILED);
  ck_trouble(c, "kernels.cu(2): error: identifier \"unknown\"");
  ts_cache_entry entry = entry_of(source);
  ts_cache_path log = ts_cache_file(&entry, ".log");
  ck_trouble(c, log.text);
  ck_assert(exists(log) && !exists(cubin_of(source)) && !ts_compile_image(c, NULL));
  ck_assert_int_eq(lseek(printed, 0, SEEK_END), 0);
  ts_compile_end(c);

  c = ts_compile_begin("", SETTINGS("-arch=compute_80"));
  ck_assert_int_eq(ts_compile_poll(c, true), TS_NOT_COMPILED);
  ck_trouble(c, "-arch=sm_XX");
  ts_compile_end(c);
}
END_TEST

START_TEST(a_program_that_exits_at_once_still_fills_the_cache) {
  pid_t child = fork();
  if (child == 0) {
    ts_compilation *c = ts_compile_begin(kernel, flags);
    if (_i) ts_compile_end(c);
    _exit(0);
  }
  ck_assert_int_eq(exit_status(child), 0);
  ck_eventually(exists(cubin_of(kernel)));
  ts_compilation *c = ts_compile_begin(kernel, flags);
  ck_assert(ts_compile_was_cached(c) && holds_cubin(c));
  ts_compile_end(c);
}
END_TEST

START_TEST(forked_children_do_not_disturb_a_compile) {
  int lock = lock_all_keys();
  ts_compilation *c = ts_compile_begin(kernel, flags);
  pid_t ender = fork();
  if (ender == 0) {
    ts_compile_end(c);
    _exit(0);
  }
  ck_assert_int_eq(exit_status(ender), 0);
  pid_t reader = fork();
  if (reader == 0) _exit(!holds_cubin(c));
  usleep(50000);  // time for a compiler that was cancelled to end
  ck_assert_int_eq(ts_compile_poll(c, false), TS_COMPILING);
  close(lock);
  ck_assert_int_eq(exit_status(reader), 0);
  ck_assert(holds_cubin(c));
  ts_compile_end(c);
}
END_TEST

START_TEST(processes_on_one_cache_compile_a_source_once) {
  enum { CACHED, COMPILED, FAILED };
  pid_t children[4];
  for (int i = 0; i < COUNT(children); i++) {
    children[i] = fork();
    if (children[i]) continue;
    ts_compilation *c = ts_compile_begin(kernel, flags);
    if (!holds_cubin(c) || ts_compile_trouble(c)) _exit(FAILED);
    _exit(ts_compile_was_cached(c) ? CACHED : COMPILED);
  }
  int total = 0;
  for (int i = 0; i < COUNT(children); i++) total += exit_status(children[i]);
  ck_assert_int_eq(total, COMPILED);
}
END_TEST

START_TEST(a_caller_may_ignore_children_and_close_its_standard_files) {
  (void)signal(SIGCHLD, SIG_IGN);
  for (int file = 0; file <= STDERR_FILENO; file++) close(file);
  ts_compilation *c = ts_compile_begin(kernel, flags);
  bool compiled = holds_cubin(c);
  ts_compile_end(c);
  ck_assert(compiled);
}
END_TEST

// ---- Without NVRTC ----

START_TEST(a_missing_nvrtc_is_named) {
  if (_i == 0) set_path("TILESTEP_NVRTC", "missing.so");
  if (_i == 1) setenv("TILESTEP_NVRTC", "libm.so.6", 1);
  ts_compilation *c = finished(kernel, TS_NOT_COMPILED);
  ck_trouble(c, _i == 0 ? "missing.so" : "nvrtcVersion");
  ts_compile_end(c);
}
END_TEST

START_TEST(a_killed_compiler_is_reported) {
  int lock = open_lock_file(), stall = stall_nvrtc();
  ts_compilation *c = ts_compile_begin(kernel, flags);
  pid_t compiler = 0;
  ck_eventually((compiler = lock_holder(lock, 0, 0)) > 0);
  ck_assert_int_eq(ts_compile_poll(c, false), TS_COMPILING);
  ck_assert_int_eq(kill(compiler, SIGKILL), 0);
  ck_assert_int_eq(ts_compile_poll(c, true), TS_NOT_COMPILED);
  ck_trouble(c, "killed");
  ts_compile_end(c);
  close(stall);
}
END_TEST

START_TEST(a_compiler_keeps_none_of_its_callers_pipes_open) {
  int lock = open_lock_file(), stall = stall_nvrtc(), ends[2];
  ck_assert(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && dup2(ends[1], 99) >= 0);
  ts_compilation *c = ts_compile_begin(kernel, flags);
  close(ends[1]);
  close(STDOUT_FILENO);
  close(99);
  ck_assert_int_eq(poll(&(struct pollfd){.fd = ends[0]}, 1, 10000), 1);
  pid_t compiler = 0;
  ck_eventually((compiler = lock_holder(lock, 0, 0)) > 0);
  ck_assert_int_eq(kill(compiler, SIGKILL), 0);
  ts_compile_end(c);
  close(stall);
}
END_TEST

START_TEST(ending_cancels_a_compile_when_enough_are_abandoned) {
  int lock = open_lock_file(), stall = stall_nvrtc();
  struct flock slots = {.l_type = F_WRLCK, .l_len = ABANDONED_SLOTS};
  ck_assert_int_eq(fcntl(lock, F_SETLK, &slots), 0);
  ts_compilation *c = ts_compile_begin(kernel, flags);
  ck_eventually(lock_holder(lock, ABANDONED_SLOTS, 0));
  pid_t bystander = fork();  // which holds copies of the compilation's descriptors
  if (bystander == 0) _exit((int)sleep(100));
  ts_compile_end(c);
  ck_eventually(!lock_holder(lock, ABANDONED_SLOTS, 0));
  ck_assert(kill(bystander, SIGKILL) == 0 && waitpid(bystander, NULL, 0) == bystander);
  close(stall);
}
END_TEST

START_TEST(the_key_is_the_same_on_every_machine) {
  ts_cache_entry entry;
  ts_cache_locate(&entry, "digest", "source", SETTINGS("-arch=sm_80"));
  // 128-bit FNV-1a of the three strings with their NULs, worked out with Python's integers.
  ck_assert_str_eq(entry.key, "e0bf1428c69aab69247e1846cb840cb3");
}
END_TEST

START_TEST(the_environment_chooses_the_folder) {
  const char *const choices[][2] = {{"TILESTEP_CACHE_DIR", "/a"},
                                    {"XDG_CACHE_HOME", "/a/tilestep"},
                                    {"HOME", "/a/.cache/tilestep"}};
  for (int i = 0; i < COUNT(choices); i++) setenv(choices[i][0], "/a", 1);
  for (int i = 0; i < COUNT(choices); i++) {
    ts_cache_entry entry = entry_of(kernel);
    ck_assert_str_eq(entry.folder, choices[i][1]);
    setenv(choices[i][0], "", 1);
  }
}
END_TEST

// A sparse file, which takes no room.
static void plant(ts_cache_path path, off_t bytes, time_t used) {
  int file = open_file(path);
  ck_assert_int_eq(ftruncate(file, bytes), 0);
  ck_assert_int_eq(futimens(file, (struct timespec[]){{used, 0}, {used, 0}}), 0);
  close(file);
}

START_TEST(the_least_recently_used_entries_go_and_other_files_stay) {
  ts_cache_entry used = entry_of("used"), fresh = entry_of("fresh");
  ck_assert(ts_cache_make_folder(&used) == 0 && ts_cache_write(&used, "abc", 3) == 0);
  ts_cache_path path = cubin_of("used");
  ck_assert_int_eq(utimensat(AT_FDCWD, path.text, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
  plant(in_folder("new/cache/mine.cubin"), TS_CACHE_BYTES, 1);
  plant(cubin_of("older"), TS_CACHE_BYTES / 2, 2);
  plant(cubin_of("newer"), TS_CACHE_BYTES / 2, 3);
  ts_compile_end(finished("used", TS_COMPILED));
  ck_assert_int_eq(ts_cache_write(&fresh, "abc", 3), 0);
  ck_assert(!exists(cubin_of("older")));
  ck_assert(exists(cubin_of("newer")) && exists(cubin_of("used")) && exists(cubin_of("fresh")));
  ck_assert(exists(in_folder("new/cache/mine.cubin")));
}
END_TEST

START_TEST(a_cpu_batch_has_nothing_to_wait_for) {
  ts_model *model = model_from_xml("<mujoco/>", NULL);
  ts_batch *batch = cpu_batch(model, 1);
  ck_ok(ts_batch_poll_kernels(batch, &error));
  ck_ok(ts_batch_specialize(batch, &error));
  const ts_kernel_facts *facts = ts_batch_kernels(batch);
  ck_assert(!facts->specialized && !facts->pending && *facts->reason && !*facts->warning);
  ck_refused(ts_batch_specialize(NULL, &error), "NULL");
  ck_refused(ts_batch_poll_kernels(NULL, &error), "NULL");
  ts_batch_free(batch);
  ts_model_free(model);
}
END_TEST

int main(int argc, char **argv) {
  bool compiles = argc > 1 && strcmp(argv[1], "nvrtc") == 0;
  if (compiles) need_nvrtc();
  TCase *tests = tcase_create("jit");
  tcase_add_checked_fixture(tests, make_folder, remove_folder);
  if (compiles) {
    tcase_add_test(tests, a_warm_cache_gives_the_same_cubin_without_nvrtc);
    tcase_add_loop_test(tests, a_damaged_entry_is_reported_and_replaced, 0, DAMAGES);
    tcase_add_loop_test(tests, an_unwritable_cache_is_reported_and_the_cubin_is_usable, 0,
                        OBSTACLES);
    tcase_add_test(tests, a_compile_error_is_named_and_nothing_is_printed);
    tcase_add_loop_test(tests, a_program_that_exits_at_once_still_fills_the_cache, 0, 2);
    tcase_add_test(tests, forked_children_do_not_disturb_a_compile);
    tcase_add_test(tests, processes_on_one_cache_compile_a_source_once);
    tcase_add_test(tests, a_caller_may_ignore_children_and_close_its_standard_files);
  } else {
    tcase_add_loop_test(tests, a_missing_nvrtc_is_named, 0, 2);
    tcase_add_test(tests, a_killed_compiler_is_reported);
    tcase_add_test(tests, a_compiler_keeps_none_of_its_callers_pipes_open);
    tcase_add_test(tests, ending_cancels_a_compile_when_enough_are_abandoned);
    tcase_add_test(tests, the_key_is_the_same_on_every_machine);
    tcase_add_test(tests, the_environment_chooses_the_folder);
    tcase_add_test(tests, the_least_recently_used_entries_go_and_other_files_stay);
    tcase_add_test(tests, a_cpu_batch_has_nothing_to_wait_for);
  }
  return run_tests(tests);
}
