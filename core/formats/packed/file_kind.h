// These functions tell from a file's first bytes what kind of file was given as a dump.
#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"

// This says whether the file is compressed, is a zip archive, or is a crash report of apport's.
bool file_kind_is_packed(struct bytes start);
bool file_kind_is_apport(struct bytes start);
bool file_kind_is_gzip(struct bytes start);
bool file_kind_is_zip(struct bytes start);

// This says whether the file is an ELF core or a minidump, of whichever processor.
bool file_kind_is_dump(struct bytes start);

// This names a dump, a recording, a program's file or an archive, as in "a Windows minidump". It
// gives NULL for anything else.
const char *file_kind_name_precious(struct bytes start);

// This says whether the file is an ELF program or library, as opposed to a dump.
bool file_is_executable(const char *path);

// Unless the file is a minidump, or a core of a processor that coredig reads, this fails with an
// error that says what the file is and what to do instead.
struct error *file_kind_require_dump(const char *path, struct bytes start) MUST_CHECK;

#define CUT_OFF_REMEDY                                                                             \
    "check `ulimit -c`, systemd-coredump's ProcessSizeMax and ExternalSizeMax, and the free disk " \
    "space"
