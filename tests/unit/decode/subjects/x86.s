# Sequences for sequence_test.cpp. Each begins at NAME and is sampled at NAME.ip.
.intel_syntax noprefix
.macro sequence name
  .balign 64, 0xcc
  .type \name, @function
\name:
.endm

sequence indexed
  lock add qword ptr [rdi + rsi*8 + 16], 1
indexed.ip: ret

sequence global
  lock inc dword ptr [rip + global.word]
global.ip: ret
global.word: .long 0

sequence thread_local
  add qword ptr fs:[-16], 1
thread_local.ip: ret

sequence thread_local_pointer
  mov rax, qword ptr fs:0
  mov rax, qword ptr [rax - 24]
thread_local_pointer.ip: ret

sequence overwritten
  mov rax, qword ptr [rax + 8]
overwritten.ip: ret

sequence recovered
  lea rax, [rbx + 32]
  mov eax, dword ptr [rax + 8]
recovered.ip: ret

sequence constant
  movabs rax, 0x7f0012345678
  xchg qword ptr [rax], rax
constant.ip: ret

sequence joined
  lea rax, [rbx + 32]
1:mov rax, qword ptr [rax]
joined.ip: test rax, rax
  jne 1b
  ret

sequence skid
  lock xadd dword ptr [rdi], eax
skid.one: add rdi, 64
  cmp eax, 1
skid.ip: mov ecx, 1
skid.beyond: ret

sequence fused
  lock xadd dword ptr [rdi], eax
  cmp eax, 1
  je 1f
fused.ip: nop
1:ret

sequence loop_head
  lock xadd dword ptr [rdi], eax
  xor ecx, ecx
loop_head.ip: imul ecx, eax
  dec eax
  jne loop_head.ip
  ret

sequence not_yet
  mov eax, 1
not_yet.ip: lock xadd dword ptr [rdi], eax
  ret

sequence jumped_to
  lock inc dword ptr [rdi]
  ret
jumped_to.ip: ret

sequence fence
  mfence
fence.ip: ret

sequence stack_fence
  lock add dword ptr [rsp - 64], 0
stack_fence.ip: ret

# The displacement is the byte of a lock prefix.
sequence false_prefix
  .rept 20
  mov eax, dword ptr [rbp - 16]
  .endr
  add dword ptr [rdi], eax
false_prefix.ip: ret

sequence true_prefix
  .rept 20
  mov eax, dword ptr [rbp - 16]
  .endr
  lock add dword ptr [rdi], eax
true_prefix.ip: ret

sequence no_access
  nop dword ptr [rax + rax]
no_access.ip: lea rax, [rdi + 8]
no_access.lea: ret

sequence other_word
  mov eax, dword ptr [rdi]
other_word.ip: add rdi, 4
  mov dword ptr [rdi], eax
  ret

sequence same_word
  mov eax, dword ptr [rdi]
same_word.ip: add rdi, 4
  mov dword ptr [rdi - 4], eax
  ret

# The shape of HotSpot's `while (!flag) {}`, with its safepoint poll.
sequence safepoint
  mov r10, qword ptr [r15 + 0x348]
safepoint.ip: movabs r11, 0x7f0012345678
  movzx r11d, byte ptr [r11 + 0x70]
  test dword ptr [r10], eax
  test r11d, r11d
  je safepoint
  ret

# The shape of Go's procyield.
sequence procyield
  pause
procyield.ip: sub eax, 1
  jne procyield
  ret

sequence ticket
  lock xadd dword ptr [rdi], eax
ticket.ip: mov ecx, dword ptr [rdi + 4]
ticket.waiting: cmp ecx, eax
  jne ticket.ip
  ret

sequence indirect
  pause
indirect.ip: mov rax, qword ptr [rbx]
  cmp dword ptr [rax + 12], 0
  jne indirect
  ret
