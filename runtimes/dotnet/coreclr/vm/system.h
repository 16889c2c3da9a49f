// A struct clr_system has what CoreCLR does differently on each operating system. The offsets that
// differ are in its layout.
#pragma once

#include "runtimes/dotnet/coreclr/vm/instance.h"

struct clr_system {
    // This sets the instance's module and version, as far as the target shows them.
    struct error *(*find_runtime)(struct coreclr *clr, bool *is_dotnet);

    // This says whether the runtime may be ending the process on this thread. Its records then say.
    struct error *(*may_be_ending)(struct coreclr *clr, const struct thread *thread, bool *may_be);

    // The runtime handles a fault in frames that it makes up, whose rules do not show the fault.
    // Elsewhere, a dump shows a thread that has crashed at its fault, and not in the runtime.
    bool moves_signal_handlers;

    // The owner of a mutex is known only to the kernel.
    bool has_kernel_mutexes;
};

extern const struct clr_system clr_on_linux;
extern const struct clr_system clr_on_windows;

// This takes the version of the runtime's file, such as "10.0.1226.42308", and ignores other text.
struct error *clr_set_version(struct coreclr *clr, const char *file_version) MUST_CHECK;
