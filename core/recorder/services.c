// This file has what core offers a plugin's recorder.

#include <errno.h>
#include <inttypes.h>

#include "core/api/recorder.h"
#include "core/files/temporary.h"
#include "core/target/linux/procfs.h"

struct error *recorder_open_scratch(int *file)
{
    *file = temporary_file_open();
    return *file < 0 ? error_os(errno,
                                "cannot make a file in %s; set TMPDIR to a folder that can "
                                "be written",
                                temporary_folder())
                     : NULL;
}

struct error *recorder_read_usage(const struct target *target, struct running_usage *usage)
{
    struct process_usage all;
    TRY(procfs_read_usage(target->pid, &all));
    *usage = (struct running_usage){all.cpu_ns, all.resident, all.threads};
    return NULL;
}

struct error *recorder_each_thread(const struct target *target, thread_name_visitor *visit,
                                   void *context)
{
    AUTO_VECTOR thread_ids ids = {0};
    TRY(procfs_list_threads(target->pid, &ids));
    vector_each (id, &ids) {
        AUTO_TEXT struct text status = {0};
        AUTO_TEXT struct text name = {0};
        if (error_consume(procfs_read(&status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status",
                                      target->pid, *id)))
            continue;
        const char *field = procfs_field(&status, "Name") ?: "";
        field += *field == '\t';
        text_append_bytes(&name, field, strcspn(field, "\n"));
        TRY(visit(context, procfs_innermost_id(&status, *id), text_string(&name)));
    }
    return NULL;
}
