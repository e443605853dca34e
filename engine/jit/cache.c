// Naming, reading, writing and evicting the entries of the kernel cache.
#include "engine/jit/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef unsigned __int128 hash128;

#define FNV_BASIS ((hash128)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d)
#define FNV_PRIME ((hash128)1 << 88 | 0x13b)

static hash128 fold_fnv1a(hash128 hash, const void *data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) hash = (hash ^ ((const uint8_t *)data)[i]) * FNV_PRIME;
  return hash;
}

// With its NUL, so that "ab", "c" and "a", "bc" differ.
static hash128 fold_string(hash128 hash, const char *text) {
  return fold_fnv1a(hash, text, strlen(text) + 1);
}

static hash128 checksum(const ts_cache_entry *entry, const void *image, size_t bytes) {
  return fold_fnv1a(fold_string(FNV_BASIS, entry->key), image, bytes);
}

static void choose_folder(char *folder, size_t size) {
  const char *const choices[][2] = {
      {"TILESTEP_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/tilestep"}, {"HOME", "/.cache/tilestep"}};
  for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
    const char *value = getenv(choices[i][0]);
    if (!value || !*value) continue;
    if ((size_t)snprintf(folder, size, "%s%s", value, choices[i][1]) < size) return;
    break;
  }
  *folder = 0;
}

void ts_cache_locate(ts_cache_entry *entry, const char *headers_digest, const char *source,
                     const char *const *flags) {
  hash128 key = fold_string(fold_string(FNV_BASIS, headers_digest), source);
  for (; *flags; flags++) key = fold_string(key, *flags);
  (void)snprintf(entry->key, sizeof entry->key, "%016" PRIx64 "%016" PRIx64, (uint64_t)(key >> 64),
                 (uint64_t)key);
  choose_folder(entry->folder, sizeof entry->folder);
}

ts_cache_path ts_cache_file(const ts_cache_entry *entry, const char *suffix) {
  ts_cache_path path = {""};
  if (*entry->folder)
    (void)snprintf(path.text, sizeof path.text, "%s/%s%s", entry->folder, entry->key, suffix);
  return path;
}

static ts_cache_result read_checked(const ts_cache_entry *entry, int file, void **image,
                                    size_t *bytes) {
  struct stat facts;
  hash128 stored;
  if (fstat(file, &facts) || facts.st_size <= (off_t)sizeof stored ||
      facts.st_size > TS_CACHE_BYTES) {
    return TS_CACHE_DAMAGED;
  }
  size_t size = (size_t)facts.st_size - sizeof stored;
  char *data = malloc(size);
  if (!data) return TS_CACHE_MISS;
  if (read(file, data, size) != (ssize_t)size ||
      read(file, &stored, sizeof stored) != sizeof stored ||
      stored != checksum(entry, data, size)) {
    free(data);
    return TS_CACHE_DAMAGED;
  }
  *image = data;
  *bytes = size;
  return TS_CACHE_HIT;
}

ts_cache_result ts_cache_read(const ts_cache_entry *entry, void **image, size_t *bytes) {
  ts_cache_path path = ts_cache_file(entry, ".cubin");
  int file = open(path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return TS_CACHE_MISS;
  ts_cache_result result = read_checked(entry, file, image, bytes);
  if (result == TS_CACHE_HIT) (void)futimens(file, NULL);  // eviction goes by this time
  close(file);
  return result;
}

int ts_cache_make_folder(const ts_cache_entry *entry) {
  char path[sizeof entry->folder];
  if (!*entry->folder) return ENOENT;
  memcpy(path, entry->folder, sizeof path);
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = 0;
    (void)mkdir(path, 0700);  // if this matters, the last one fails too
    *slash = '/';
  }
  return mkdir(path, 0700) && errno != EEXIST ? errno : 0;
}

// The folder may hold other files, which are neither counted nor removed.
static int is_ours(const struct dirent *file) {
  if (strspn(file->d_name, "0123456789abcdef") != TS_KEY_DIGITS) return 0;
  const char *suffix = file->d_name + TS_KEY_DIGITS;
  return !strcmp(suffix, ".cubin") || !strcmp(suffix, ".log") || !strncmp(suffix, ".part", 5);
}

typedef struct {
  const char *name;
  int64_t bytes, used;  // nanoseconds since 1970
} cached_file;

static int newest_first(const void *left, const void *right) {
  const cached_file *a = left, *b = right;
  return a->used != b->used ? (a->used < b->used ? 1 : -1) : strcmp(a->name, b->name);
}

static void evict(const char *path) {
  struct dirent **names = NULL;
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  int count = scandir(path, &names, is_ours, NULL), found = 0;
  cached_file *files = count > 0 ? calloc((size_t)count, sizeof *files) : NULL;
  for (int i = 0; files && i < count; i++) {
    struct stat facts;
    if (fstatat(folder, names[i]->d_name, &facts, AT_SYMLINK_NOFOLLOW)) continue;
    int64_t used = facts.st_mtim.tv_sec * INT64_C(1000000000) + facts.st_mtim.tv_nsec;
    files[found++] = (cached_file){names[i]->d_name, facts.st_size, used};
  }
  if (found) qsort(files, (size_t)found, sizeof *files, newest_first);
  int64_t total = 0;
  for (int i = 0; i < found; i++) {
    total += files[i].bytes;
    if (total > TS_CACHE_BYTES) (void)unlinkat(folder, files[i].name, 0);
  }
  for (int i = 0; i < count; i++) free(names[i]);
  free(names);
  free(files);
  close(folder);
}

static int publish(const ts_cache_entry *entry, const char *suffix, const void *data, size_t bytes,
                   const hash128 *trailer) {
  ts_cache_path draft = ts_cache_file(entry, ".partXXXXXX"), path = ts_cache_file(entry, suffix);
  if (!*entry->folder) return ENOENT;
  int descriptor = mkostemp(draft.text, O_CLOEXEC);
  if (descriptor < 0) return errno;
  (void)fchmod(descriptor, 0644);  // the folder's mode decides who reads it
  FILE *file = fdopen(descriptor, "w");
  bool written = file && fwrite(data, 1, bytes, file) == bytes &&
                 (!trailer || fwrite(trailer, sizeof *trailer, 1, file) == 1);
  int fault = written ? 0 : errno;
  if ((file ? fclose(file) : close(descriptor)) && !fault) fault = errno;
  if (!fault && rename(draft.text, path.text)) fault = errno;
  if (fault) (void)unlink(draft.text);
  evict(entry->folder);
  return fault;
}

int ts_cache_write(const ts_cache_entry *entry, const void *image, size_t bytes) {
  hash128 trailer = checksum(entry, image, bytes);
  return publish(entry, ".cubin", image, bytes, &trailer);
}

int ts_cache_write_log(const ts_cache_entry *entry, const char *log) {
  return publish(entry, ".log", log, strlen(log), NULL);
}
