// Keeps MuJoCo's own messages off standard output and out of MUJOCO_LOG.TXT.
#include "tools/mujoco_log.h"

#include <mujoco/mujoco.h>
#include <stdatomic.h>

#include "tools/message.h"

enum { MAX_HELD = 8 };
static ts_error held[MAX_HELD];
static atomic_int warnings;  // MuJoCo's compiler warns from several threads

static void handle(const mjLogMessage *message) {
  if (message->level == mjLOG_ERROR) quit("MuJoCo failed: %s", message->subject);
  if (message->level != mjLOG_WARNING) return;
  const int slot = warnings++;
  if (slot < MAX_HELD) describe_error(&held[slot], "%s", message->subject);
}

void mujoco_log_capture(void) { mju_setLogHandler(handle); }

void mujoco_log_flush(void) {
  const int count = atomic_exchange(&warnings, 0);
  for (int i = 0; i < count && i < MAX_HELD; i++) say("MuJoCo warns: %s", held[i].message);
  if (count > MAX_HELD) say("MuJoCo gave %d more warnings", count - MAX_HELD);
}
