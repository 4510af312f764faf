/* Changes a ledger's records, and keeps its counters and its events in step with them. */
#ifndef GPULAP_MEMORY_ACCOUNTS_H
#define GPULAP_MEMORY_ACCOUNTS_H

#include "memory/emitter.h"

struct ledger_accounts {
    struct ledger_records records;
    size_t counted_allocations;
    struct ledger_emitter emitter;
    struct ledger_counters counters;
};

/* Start and end an allocation in the counters and the sinks. Its size, origin, heap and type may change only between
 * an end and a start. The first does nothing for an alias, the second for what is not counted. */
void gpulap_accounts_count(struct ledger_accounts *accounts, struct allocation *allocation);
void gpulap_accounts_uncount(struct ledger_accounts *accounts, struct allocation *allocation);

/* Takes holders away, and ends and deletes the allocation if that leaves none. */
void gpulap_accounts_release(struct ledger_accounts *accounts, struct allocation *allocation, unsigned holders);

void gpulap_accounts_bind(struct ledger_accounts *accounts, struct ledger_object *object, struct allocation *allocation,
                          uint64_t start, uint64_t end);
void gpulap_accounts_unbind(struct ledger_accounts *accounts, struct binding *binding);

/* Merges the driver's report of the same memory, if there is one, into an uncounted allocation of the engine's.
 *
 * Below a layer that wraps handles, as validation does, the driver reports another handle than the engine gets. But it
 * does so during vkAllocateMemory, so the report is waiting when the engine reports the memory, on whatever thread.
 * The pair is the report that fits best. Two of one size and heap can be mixed up, which changes no counter. */
void gpulap_accounts_pair_with_report(struct ledger_accounts *accounts, struct allocation *allocation);

#endif
