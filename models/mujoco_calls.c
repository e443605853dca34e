// Calling MuJoCo on input that may be damaged.
#include "models/mujoco_calls.h"

#include <math.h>
#include <mujoco/mjxmacro.h>
#include <mujoco/mujoco.h>
#include <setjmp.h>
#include <string.h>

#include "base/error.h"
#include "models/consistency.h"

#define IMAGE_HEADER_BYTES (5 * sizeof(int))  // before the sizes

// MuJoCo exports this for its own bindings. The public mju_setLogHandler is for the whole process,
// and so is the application's to set. It returns the thread's earlier handler.
mjfLogHandler set_thread_handler(mjfLogHandler handler) __asm__("_mjPRIVATE_setTlsLogHandler");

typedef struct {
  jmp_buf stop;
  ts_error *said;
} listener;

static _Thread_local listener *listening;

static void handle(const mjLogMessage *message) {
  bool fatal = message->level == mjLOG_ERROR;
  if (fatal || (message->level == mjLOG_WARNING && !listening->said->message[0]))
    (void)ts_fail(listening->said, TS_BAD_INPUT, "%s", message->subject);
  if (fatal) longjmp(listening->stop, 1);
}

static bool finishes(void (*call)(void *), void *context) {
  if (setjmp(listening->stop)) return false;
  call(context);
  return true;
}

bool ts_call_mujoco(void (*call)(void *context), void *context, ts_error *said) {
  listener own = {.said = said}, *outer = listening;
  said->message[0] = '\0';
  listening = &own;
  mjfLogHandler earlier = set_thread_handler(handle);
  bool finished = finishes(call, context);
  set_thread_handler(earlier);
  listening = outer;
  return finished;
}

typedef struct {
  const void *image;
  int bytes;
  mjModel *mj;
} image_load;

static void load_image(void *context) {
  image_load *load = context;
  load->mj = mj_loadModelBuffer(load->image, load->bytes);
}

// MuJoCo allocates and clears what the sizes call for before it compares that with the file.
static bool sizes_fit(const char *image, int bytes) {
  mjModel sizes;
  size_t next = IMAGE_HEADER_BYTES;
  // clang-format off
#define X(name) \
  if (next + sizeof sizes.name > (size_t)bytes) return false; \
  memcpy(&sizes.name, image + next, sizeof sizes.name); \
  next += sizeof sizes.name;
  MJMODEL_SIZES
#undef X
  double needed = 0;
#undef MJ_M
#define MJ_M(size) (double)sizes.size
#define X(type, name, rows, columns) needed += fabs((double)sizeof(type) * (double)sizes.rows * (columns));
  MJMODEL_POINTERS
#undef X
  // clang-format on
  return needed <= bytes;
}

mjModel *ts_model_from_image(const void *image, int bytes, ts_error *why) {
  if (!sizes_fit(image, bytes)) {
    (void)ts_fail(why, TS_BAD_INPUT, "its %d bytes are too few for its sizes", bytes);
    return NULL;
  }
  image_load load = {image, bytes, NULL};
  (void)ts_call_mujoco(load_image, &load, why);
  if (!load.mj || ts_is_consistent(load.mj, why)) return load.mj;
  mj_deleteModel(load.mj);
  return NULL;
}
