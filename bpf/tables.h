// Open-addressed tables of tallies, one set for each CPU, so that an event writes to no memory
// that another CPU uses and needs no lock.
#pragma once

#include "maps.h"

enum { PROBES = 4 };

static __always_inline __u32 hash_words(__u64 a, __u64 b, __u64 c) {
  const __u64 golden = 0x9e3779b97f4a7c15ULL;
  __u64 mixed = (a ^ (a >> 29)) * golden;
  mixed = (mixed ^ b ^ (mixed >> 32)) * golden;
  mixed = (mixed ^ c ^ (mixed >> 32)) * golden;
  // A product's low bits know nothing of its factors' high ones, which hold the operation.
  return ((mixed ^ (mixed >> 32)) * golden) >> 32;
}

static __always_inline union cl_key key_of(__u8 kind, __u32 pid, __u32 tid,
                                           const struct cl_syscall* call) {
  return (union cl_key){.is = {.object = call->object,
                               .pid = pid,
                               .tid = tid,
                               .kind = kind,
                               .call = call->call,
                               .op = call->op,
                               .shared = call->shared}};
}

// Finds or makes a key's tally. Where there is no room, the lightest nearby tally gives way and is
// counted as lost, so the costliest objects survive any number of cheap ones.
static __always_inline struct cl_tally* tally_for(struct cl_cpu* cpu, enum cl_table table,
                                                  const union cl_key* key) {
  __u32 bank = control.bank & 1;
  __u32 base = ((bpf_get_smp_processor_id() * CL_TABLES + table) * 2 + bank) * table_slots;
  __u32 hash = hash_words(key->words[0], key->words[1], key->words[2]);
  __u32 victim = 0;
  __u64 lightest = ~0ULL;
#pragma unroll
  for (__u32 probe = 0; probe < PROBES; probe++) {
    __u32 place = (hash + probe) & (table_slots - 1) & (CL_MOST_SLOTS - 1);
    __u32 index = base + place;
    struct cl_tally* slot = bpf_map_lookup_elem(&tallies, &index);
    if (!slot) return 0;
    if (slot->key.words[2] == key->words[2] && slot->key.words[1] == key->words[1] &&
        slot->key.words[0] == key->words[0]) {
      return slot;
    }
    if (slot->key.is.kind == CL_FREE) {
      slot->key = *key;
      cpu->used[table][bank]++;
      cpu->occupied[table][bank][place] = 1;
      return slot;
    }
    if (slot->weight <= lightest) {
      lightest = slot->weight;
      victim = index;
    }
  }
  struct cl_tally* slot = bpf_map_lookup_elem(&tallies, &victim);
  if (!slot) return 0;
  cpu->lost_tallies[table] += slot->count;
  __builtin_memset(slot, 0, sizeof(*slot));
  slot->key = *key;
  // The table may have been emptied meanwhile, if the hypervisor took this CPU.
  cpu->occupied[table][bank][victim & (table_slots - 1) & (CL_MOST_SLOTS - 1)] = 1;
  return slot;
}

// A wait weighs as much as one call for every 8 us that it lasts.
static __always_inline __u64 weight_of_wait(__u64 ns) {
  return 1 + (ns >> 13);
}
