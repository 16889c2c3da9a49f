#include "runtimes/hotspot/export/export.h"

#include "runtimes/hotspot/export/exporter.h"

static void exporter_deinit(struct exporter *exporter)
{
    hprof_stream_deinit(&exporter->stream);
    vector_each (exported, &exporter->classes)
        vector_deinit(&(*exported)->held);
    vector_deinit(&exporter->classes);
    vector_deinit(&exporter->roots);
    map_deinit(&exporter->by_address);
    map_deinit(&exporter->by_mirror);
    map_deinit(&exporter->by_loader);
    map_deinit(&exporter->class_fields);
    window_deinit(&exporter->spare);
    arena_deinit(&exporter->arena);
}

struct error *hprof_export(void *instance, struct heap *heap, struct heap_export *job,
                           struct partial *partial)
{
    CLEANUP(exporter_deinit)
    struct exporter exporter = {instance, heap, job, partial, .stream.file = job->file};
    struct hprof_stream *stream = &exporter.stream;
    // The index's walk meets every type, and the file must declare its classes first.
    TRY(heap_index(heap, partial));
    hprof_begin(stream);
    TRY(hprof_continue_record(stream));
    hprof_put(stream, HPROF_EMPTY_TRACE, sizeof(uint32_t));
    hprof_put(stream, 0, 2 * sizeof(uint32_t)); // The trace has no thread and no frames.
    TRY(hprof_end_record(stream, HPROF_TRACE, 0));
    TRY(export_declare_classes(&exporter));
    TRY(export_declare_threads(&exporter));

    TRY(export_put_classes(&exporter));
    TRY(export_put_objects(&exporter));
    TRY(export_put_roots(&exporter));
    TRY(hprof_end_record(stream, HPROF_SEGMENT, 0));
    return hprof_end_record(stream, HPROF_END, 0);
}
