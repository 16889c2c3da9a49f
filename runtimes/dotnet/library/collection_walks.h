// These functions walk the .NET collections that the common walks do not fit.
#pragma once

#include "runtimes/common/views.h"

// These two serve Dictionary and HashSet.
view_walk walk_hash_entries;
node_visitor take_hash_entry;

// A Hashtable marks a removed entry by giving it the array of buckets as its key.
struct error *drop_removed_bucket(struct listing *listing, struct entry *entry) MUST_CHECK;

view_walk walk_concurrent_dictionary;
view_walk walk_concurrent_queue;
view_walk walk_concurrent_bag;
view_walk walk_single_queue;

// This serves ImmutableDictionary and ImmutableHashSet.
view_walk walk_immutable_buckets;
view_walk walk_immutable_queue;
