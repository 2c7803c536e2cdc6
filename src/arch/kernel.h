/* What the kernel's records of a thread have in common on all CPUs. */
#pragma once

#include "coreinspect/arch/arch.h"

/* Sets `count` registers from words: each from the word that `slots` names or, if that is NULL,
 * from that of its own number. False if one is not there. */
bool take_registers(Bytes words, const uint8_t *slots, unsigned count, Registers *registers);
bool read_registers(MemoryReader memory, uint64_t address, const uint8_t *slots, unsigned count,
                    Registers *registers);

/* Both are 0 if they cannot be read. */
uint64_t uint_at(MemoryReader memory, uint64_t address, size_t size);
uint64_t word_at(MemoryReader memory, uint64_t address);

/* True if a system call has this result when a signal interrupts it. */
bool is_interruption(int64_t result);

/* True if the thread's call returns fewer bytes than it waits for, as it does when a signal
 * interrupts it after the first. */
bool is_cut_short(const Arch *arch, MemoryReader memory, const CpuState *state, int64_t result);

/* True if `instruction`, which makes a system call, is at the pc or just before it. The kernel may
 * have moved the pc back onto it, to restart the call. */
bool is_around(MemoryReader memory, uint64_t pc, uint32_t instruction, unsigned size);

/* For a thread that is in that call. Its result may have replaced its first argument, unless
 * `read_status` has found a copy. */
void note_system_call(const Arch *arch, CpuState *state, int64_t number);

/* For a signal frame that has no record of the trap but its siginfo, which is at `address`. */
Trap trap_in_siginfo(MemoryReader memory, uint64_t address);
