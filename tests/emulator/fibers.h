// One GPU block as fibers on one CPU thread: each lane runs until it must wait at a barrier.
#ifndef TS_TESTS_EMULATOR_FIBERS_H
#define TS_TESTS_EMULATOR_FIBERS_H

#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace fibers {

constexpr int kMaxLanes = 256;
constexpr size_t kStackBytes = 1 << 18;

struct Barrier {
  int arrived, generation, line;
};

inline int lane, width, idle_turns;
inline bool finished[kMaxLanes];
inline ucontext_t scheduler, contexts[kMaxLanes];
inline void (*body)();

[[noreturn]] inline void stop(const char *why, int line) {
  (void)fprintf(stderr, "lane %d at line %d: %s\n", lane, line, why);
  abort();
}

inline void wait(Barrier &barrier, int lanes, int line) {
  if (barrier.arrived && barrier.line != line) stop("other lanes wait somewhere else", line);
  barrier.line = line;
  int generation = barrier.generation;
  if (++barrier.arrived == lanes) {
    barrier = {0, generation + 1, 0};
    idle_turns = 0;
  }
  do {
    if (++idle_turns > 4 * kMaxLanes) stop("some lanes never arrive", line);
    swapcontext(&contexts[lane], &scheduler);
  } while (barrier.generation == generation);
}

inline void enter() {
  body();
  finished[lane] = true;
}

// A missing barrier shows in one of the two orders, so successive calls should differ in it.
inline void run(void (*function)(), int lanes, bool backwards) {
  static std::vector<char> stacks(kMaxLanes * kStackBytes);
  body = function;
  width = lanes;
  for (int i = 0; i < width; i++) {
    getcontext(&contexts[i]);
    contexts[i].uc_stack = {&stacks[i * kStackBytes], 0, kStackBytes};
    contexts[i].uc_link = &scheduler;
    makecontext(&contexts[i], enter, 0);
    finished[i] = false;
  }
  for (bool busy = true; busy;) {
    busy = false;
    for (int i = 0; i < width; i++) {
      lane = backwards ? width - 1 - i : i;
      if (finished[lane]) continue;
      busy = true;
      swapcontext(&scheduler, &contexts[lane]);
    }
  }
}

}  // namespace fibers

#endif
