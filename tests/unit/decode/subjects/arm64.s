// Sequences for sequence_test.cpp. Each begins at NAME and is sampled at NAME.ip.
.macro sequence name
  .balign 64, 0
  .type \name, @function
\name:
.endm

sequence lse
  ldaddal w1, w2, [x3]
lse.ip: ret

sequence double_cas
  caspal x0, x1, x2, x3, [x4]
double_cas.ip: ret

sequence exclusive
  ldaxr x1, [x0]
exclusive.loaded: add x1, x1, 1
  stlxr w2, x1, [x0]
exclusive.ip: cbnz w2, exclusive
  ret

sequence fence
  dmb ish
fence.ip: ret

sequence load_fence
  dmb ishld
load_fence.ip: ret

sequence global
  adr x0, global.word
  ldr w0, [x0, 8]
global.ip: ret
global.word: .long 0

sequence page
  .inst 0xb0000000  // adrp x0, the next page
  add x0, x0, 0x120
  ldarb w0, [x0]
page.ip: ret

sequence thread_local
  mrs x8, tpidr_el0
  ldr x8, [x8, 16]
thread_local.ip: ret

sequence post_index
  ldr x1, [x2], 8
post_index.ip: ret

sequence pre_index
  stp x0, x1, [sp, -32]!
pre_index.ip: ret

sequence signed_index
  ldrsh w0, [x1, w2, sxtw 1]
signed_index.ip: ret

sequence vector
  str q0, [x5, 32]
vector.ip: ret

sequence unscaled
  stlur w0, [x5, -4]
unscaled.ip: ret

sequence prefetch
  prfm pldl1keep, [x0]
prefetch.ip: ret

sequence event
  wfe
event.ip: ldaxr w1, [x6]
  cbnz w1, event
  ret

sequence barrier_pause
  isb
barrier_pause.ip: subs w0, w0, 1
  b.ne barrier_pause
  ret
