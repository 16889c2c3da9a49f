// A ledger shares a process's memory out among owners, so that no byte counts twice: whoever claims
// it first has it. A zeroed ledger is empty.
#pragma once

#include "core/api/collector.h"
#include "core/base/map.h"
#include "core/base/text.h"

enum measure {
    RESIDENT,
    COMMITTED, // The memory is mapped so that it can be used.
    MEASURES
};

struct memory_amount {
    uint64_t bytes[MEASURES];
};

struct account {
    enum memory_owner owner;
    const char *part; // The part is NULL if the owner has no parts.
    struct memory_amount amount;
};

struct posting {
    struct address_range range;
    struct account *account;
};

struct ledger {
    address_ranges unclaimed[MEASURES];
    VECTOR(struct posting) pending;
    VECTOR(struct account *) accounts;
    struct map by_name[OWNER_COUNT];
    struct arena arena;
};

void ledger_deinit(struct ledger *ledger);

#define AUTO_LEDGER CLEANUP(ledger_deinit)

// This finds the account, and makes it if need be.
struct error *ledger_account(struct ledger *ledger, enum memory_owner owner, const char *part,
                             struct account **account) MUST_CHECK;

// This is a claim_visitor, whose context is the ledger. Claims take effect when they are settled;
// of those that are settled together, the one that starts first has what they share.
struct error *ledger_claim(void *context, const struct memory_claim *claim) MUST_CHECK;
struct error *ledger_settle(struct ledger *ledger) MUST_CHECK;

// The view shows the same memory as is at `same_as`. From now on a page that either has counts only
// there.
struct error *ledger_fold_view(struct ledger *ledger, struct address_range view, uint64_t same_as)
    MUST_CHECK;

// This adds what is unclaimed of the range to the amount. Several threads may do so at once.
void ledger_measure(const struct ledger *ledger, struct address_range range,
                    struct memory_amount *amount);

// This moves as much of the amount as the first account has.
void account_transfer(struct account *from, struct account *to, struct memory_amount amount);

const char *memory_owner_name(enum memory_owner owner);
