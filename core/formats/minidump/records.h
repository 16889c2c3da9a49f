// These are the records of a minidump, as the Windows SDK's minidumpapiset.h lays them out. Each
// may lie at any offset of the file, so it is copied out before it is read.
#pragma once

#include <stdint.h>

enum stream_type {
    STREAM_THREADS = 3,
    STREAM_MODULES = 4,
    STREAM_MEMORY = 5,
    STREAM_EXCEPTION = 6,
    STREAM_SYSTEM = 7,
    STREAM_MEMORY_64 = 9,
    STREAM_UNLOADED_MODULES = 14,
    STREAM_PROCESS = 15,
    STREAM_REGIONS = 16,
    STREAM_SYSTEM_MEMORY = 21,
    STREAM_PROCESS_MEMORY = 22,
    STREAM_THREAD_NAMES = 24,
    STREAM_TYPE_COUNT,
};

#pragma pack(push, 4)

struct minidump_header {
    uint32_t signature;
    uint32_t version;
    uint32_t stream_count;
    uint32_t directory;
    uint32_t checksum;
    uint32_t time; // This is in seconds since 1970.
    uint64_t flags;
};

struct minidump_location {
    uint32_t size;
    uint32_t offset;
};

struct minidump_stream {
    uint32_t type;
    struct minidump_location location;
};

struct minidump_range {
    uint64_t start;
    struct minidump_location location;
};

// The ranges' bytes follow each other in the file, from `offset` on.
struct minidump_ranges_64 {
    uint64_t count;
    uint64_t offset;
};

struct minidump_range_64 {
    uint64_t start;
    uint64_t size;
};

// This is what VirtualQuery says of a run of pages.
struct minidump_region {
    uint64_t start;
    uint64_t allocation_start;
    uint32_t allocation_protection;
    uint32_t padding;
    uint64_t size;
    uint32_t state;
    uint32_t protection;
    uint32_t type;
};

struct minidump_thread {
    uint32_t id;
    uint32_t suspensions;
    uint32_t priority_class;
    uint32_t priority;
    uint64_t environment_block;
    struct minidump_range stack;
    struct minidump_location context;
};

struct minidump_thread_name {
    uint32_t thread;
    uint64_t name;
};

struct minidump_module {
    uint64_t start;
    uint32_t size;
    uint32_t checksum;
    uint32_t time_stamp;
    uint32_t path;
    uint32_t version_signature;
    uint32_t version_format;
    uint16_t minor, major, revision, build;
    uint32_t rest_of_version[9];
    struct minidump_location debug_record;
    struct minidump_location old_debug_record;
    uint64_t reserved[2];
};

struct minidump_unloaded_module {
    uint64_t start;
    uint32_t size;
    uint32_t checksum;
    uint32_t time_stamp;
    uint32_t path;
};

struct minidump_exception {
    uint32_t thread;
    uint32_t padding;
    uint32_t code;
    uint32_t flags;
    uint64_t nested;
    uint64_t address;
    uint32_t parameter_count;
    uint32_t more_padding;
    uint64_t parameters[15];
    struct minidump_location context;
};

struct minidump_system {
    uint16_t processor;
    uint16_t processor_level;
    uint16_t processor_revision;
    uint8_t processor_count;
    uint8_t product;
    uint32_t major;
    uint32_t minor;
    uint32_t build;
    uint32_t platform;
};

// The streams of the remaining records go on after the members that coredig reads.
struct minidump_process {
    uint32_t size;
    uint32_t flags;
    uint32_t id;
};

struct minidump_system_memory {
    uint16_t revision;
    uint16_t flags;
    uint32_t timer_resolution;
    uint32_t page_size;
    uint32_t physical_pages;
};

struct minidump_process_memory {
    uint16_t revision;
    uint16_t flags;
    uint32_t page_faults;
    uint64_t peak_working_set;
    uint64_t working_set;
    uint64_t pool_quotas[4];
    uint64_t commit_charge;
};

#pragma pack(pop)
