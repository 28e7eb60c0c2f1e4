#pragma once

#include "conclevel/abi.h"
#include "conclevel/model/registers.h"
#include "conclevel/model/snapshot.h"

// From the BPF programs' numbers, which may change, to the model's, which recordings store.
namespace conclevel {

Call call_in(std::uint64_t call);
FutexOp futex_op_in(std::uint8_t op);
StackRole stack_role_in(std::uint8_t role);
// Without what the call itself does not say.
OpenWait wait_in(const cl_syscall& call);
CallTally calls_in(const cl_tally& tally);
SleepTally sleeps_in(const cl_tally& tally);
SwitchTally switches_in(const cl_tally& tally);
Registers registers_in(const cl_registers& raw);
// The few that a listing has.
Registers registers_in(const cl_thread& row);

}  // namespace conclevel
