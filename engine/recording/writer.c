// Writing a recording's file, which appears at its path whole or not at all.
#include "engine/recording/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/recording/format.h"

#define DESCRIPTORS "/proc/self/fd"
#define DRAFT_TRIES 1000
#define SEND_BYTES (1 << 20)

static void fail(ts_writer *w, const char *cause) {
  if (!w->status)
    w->status = ts_fail(&w->error, TS_BAD_INPUT, "cannot write %.300s: %s", w->path, cause);
}

static char *reserve(ts_writer *w, size_t bytes) {
  if (w->status) return NULL;
  if (bytes > w->capacity - w->queued) {
    size_t capacity = 2 * w->queued + bytes;
    char *queue = realloc(w->queue, capacity);
    if (!queue) {
      w->status = ts_fail(&w->error, TS_NO_MEMORY, "no memory for %zu bytes", capacity);
      return NULL;
    }
    w->queue = queue;
    w->capacity = capacity;
  }
  w->queued += bytes;
  return w->queue + w->queued - bytes;
}

// Gives the open file a hidden name, or makes a file of that name if none is open.
static void name_draft(ts_writer *w) {
  char source[64];
  (void)snprintf(source, sizeof source, DESCRIPTORS "/%d", w->file);
  for (int i = 0; i < DRAFT_TRIES; i++) {
    (void)snprintf(w->draft, sizeof w->draft, ".tilestep-%d-%d.part", (int)getpid(), i);
    if (w->file >= 0) {
      if (linkat(AT_FDCWD, source, w->folder, w->draft, AT_SYMLINK_FOLLOW) == 0) return;
    } else {
      w->file = openat(w->folder, w->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
      if (w->file >= 0) return;
    }
    if (errno != EEXIST) break;
  }
  w->draft[0] = '\0';
  fail(w, strerror(errno));
}

// A symbolic link is followed, so that the file behind it is the one replaced.
static void open_folder(ts_writer *w) {
  char target[PATH_MAX];
  struct stat about;
  if (!realpath(w->path, target)) memcpy(target, w->path, sizeof target);
  if (stat(target, &about) == 0 && !S_ISREG(about.st_mode)) fail(w, "it is not a regular file");
  char *slash = strrchr(target, '/'), *name = slash ? slash + 1 : target;
  if (!*name) fail(w, "it has no file name");
  if (strlen(name) > NAME_MAX) fail(w, strerror(ENAMETOOLONG));
  if (w->status) return;
  memcpy(w->name, name, strlen(name) + 1);
  *name = '\0';
  w->folder = open(slash ? target : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (w->folder < 0) fail(w, strerror(errno));
}

void ts_writer_open(ts_writer *w, const char *path) {
  *w = (ts_writer){.folder = -1, .file = -1};
  if (snprintf(w->path, sizeof w->path, "%s", path) >= PATH_MAX) fail(w, strerror(ENAMETOOLONG));
  open_folder(w);
  if (w->status) return;
  // A file with no name leaves nothing behind when the process is killed.
  if (access(DESCRIPTORS, X_OK) == 0)
    w->file = openat(w->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  if (w->file < 0) name_draft(w);
  ts_file_header header = {TS_FILE_MAGIC, TS_FORMAT};
  char *place = reserve(w, sizeof header);
  if (place) memcpy(place, &header, sizeof header);
}

void *ts_writer_add(ts_writer *w, const char *prefix, const char *name, int64_t step,
                    ts_array array) {
  ts_chunk_header header = {"", array.type, step, array.rows, array.columns};
  if (snprintf(header.name, sizeof header.name, "%s%s", prefix, name) >= (int)sizeof header.name)
    fail(w, "an array's name is too long");
  size_t bytes = (size_t)array.rows * ts_row_bytes(&array);
  char *place = reserve(w, sizeof header + ts_padded(bytes));
  if (!place) return NULL;
  memcpy(place, &header, sizeof header);
  place += sizeof header;
  if (array.data) memcpy(place, array.data, bytes);
  memset(place + bytes, 0, ts_padded(bytes) - bytes);
  return place;
}

static void write_all(ts_writer *w, const void *data, size_t bytes) {
  for (size_t done = 0; !w->status && done < bytes;) {
    ssize_t written = write(w->file, (const char *)data + done, bytes - done);
    if (written > 0) done += (size_t)written;
    if (written == 0 || (written < 0 && errno != EINTR))
      fail(w, strerror(written ? errno : ENOSPC));
  }
}

void ts_writer_drain(ts_writer *w) {
  if (w->status || !w->queued) return;
  w->crc = ts_crc32(w->crc, w->queue, w->queued);
  write_all(w, w->queue, w->queued);
  w->unsent += w->queued;
  w->queued = 0;
  if (w->unsent < SEND_BYTES) return;
  w->unsent = 0;
  (void)sync_file_range(w->file, 0, 0, SYNC_FILE_RANGE_WRITE);  // leaves the last fsync little
}

void ts_writer_commit(ts_writer *w) {
  ts_writer_drain(w);
  ts_file_trailer trailer = {w->crc, TS_END_MAGIC};
  write_all(w, &trailer, sizeof trailer);
  if (!w->status && fsync(w->file)) fail(w, strerror(errno));
  if (!w->status && !w->draft[0]) name_draft(w);
  if (!w->status && renameat(w->folder, w->draft, w->folder, w->name)) fail(w, strerror(errno));
  if (w->status) return;
  w->draft[0] = '\0';
  (void)fsync(w->folder);  // not every file system can
}

void ts_writer_close(ts_writer *w) {
  if (w->draft[0]) unlinkat(w->folder, w->draft, 0);
  if (w->file >= 0) close(w->file);
  if (w->folder >= 0) close(w->folder);
  free(w->queue);
}
