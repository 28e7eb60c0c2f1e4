// Which events get a stack. This is plain C, so that the unit tests compile it too.
#pragma once

#include "conclevel/abi.h"

// An object's slot holds a count of its events, which stops after the last repeat, and a flag.
enum { FIRST_REPEAT = 5, LAST_REPEAT = 40, HAS_HAD_STACK = 0x80 };

// CPUs may race here, and then send a stack or two more than was allowed.
static inline __attribute__((always_inline)) int take_one(__s32* left) {
  if (*left <= 0) return 0;
  --*left;
  return 1;
}

// Each site and each object gets a stack as soon as there is one to spare, and a busy object two
// more. The allowances are separate, so that many objects cannot keep a site from having one, nor
// many cold objects a hot one.
static inline __attribute__((always_inline)) int stack_is_allowed(struct cl_allowance* left,
                                                                  __u8* site, __u8* object) {
  const __u8 before = *object;
  const __u8 events = before & ~HAS_HAD_STACK;
  if (events <= LAST_REPEAT) *object = before + 1;
  if ((*site == 0 && take_one(&left->sites) != 0) ||
      ((before & HAS_HAD_STACK) == 0 && take_one(&left->objects) != 0) ||
      ((events == FIRST_REPEAT || events == LAST_REPEAT) && take_one(&left->repeats) != 0)) {
    *site = 1;
    *object |= HAS_HAD_STACK;
    return 1;
  }
  return 0;
}
