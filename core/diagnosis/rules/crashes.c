// These rules say why the process died, and what filled the memory that ran out.
#include <inttypes.h>

#include "core/diagnosis/crash.h"
#include "core/diagnosis/rules/room.h"
#include "core/diagnosis/rules/rules.h"
#include "core/stack/thread_label.h"
#include "core/target/system.h"

enum {
    SHOWN_FRAMES = 6,
    SHOWN_CAUSES = 4,
    LONGEST_MESSAGE = 300,
    LEAST_UNWEIGHED_LOADERS = 5, // Fewer are not blamed if the size of their types is unknown.

    // A runtime keeps nearly so much alive by itself, so a heap that has less was not full.
    LEAST_FULL_HEAP = 4 * MIB,
};

struct account_of_crash {
    struct facts *facts;
    struct findings *findings;
    struct finding *finding; // It is NULL until the outermost exception has been visited.
    unsigned causes;
};

static void append_frame(struct text *text, const struct frame *frame)
{
    if (!frame->function && !frame->address)
        return;
    text_append(text, " in ");
    text_append_frame(text, frame);
}

static void append_message(struct text *evidence, const char *type, const char *message)
{
    if (!type && !message)
        return;
    size_t start = evidence->length;
    text_format(evidence, "%s%s%.*s", type ? type : "", type && message ? ": " : "",
                LONGEST_MESSAGE, message ? message : "");
    text_append(evidence, message && strlen(message) > LONGEST_MESSAGE ? "..." : "");
    text_end_line(evidence, start);
}

static void append_stack(struct text *evidence, const struct crash *crash)
{
    const char *line = text_string(&crash->stack);
    if (crash->fatal->thread) {
        text_append(evidence, "On thread ");
        text_append_thread(evidence, crash->fatal->thread, crash->thread_name);
        text_append(evidence, *line ? ":\n" : ".\n");
    }
    // The frames in which a runtime gives up say nothing of the cause.
    const char *blamed = crash->fatal->shortage.memory && crash->frame.function
                             ? strstr(line, crash->frame.function)
                             : NULL;
    if (blamed && blamed > line && blamed[-1] == '\n') {
        text_append(evidence, "  ...\n");
        line = blamed;
    }
    for (unsigned shown = 0; *line && shown < SHOWN_FRAMES; shown++) {
        size_t length = strcspn(line, "\n");
        text_format(evidence, "  %.*s\n", (int)length, line);
        line += length + (line[length] != '\0');
    }
    text_append(evidence, *line ? "  ...\n" : "");
}

static void describe_death(const struct crash *crash, struct text *summary)
{
    const struct fatal_error *fatal = crash->fatal;
    const struct fault *fault = crash->fault;
    char name[SIGNAL_NAME_SIZE];
    const char *signal = system_of(crash->program->target)->name_signal(&crash->signal, name);
    bool is_bare_signal = fatal->is_signal && string_equal(crash->reason, "signal") && signal;
    text_format(summary, "The process crashed: %s", is_bare_signal ? signal : crash->reason);
    if (fatal->type)
        text_format(summary, " %s", fatal->type);
    if (fault && fault->has_address && !fault->is_stack_overflow)
        text_format(summary, " at the address 0x%" PRIx64, fault->signal.fault_address);
    if (fault && fault->lies_in && !fault->is_stack_overflow)
        text_format(summary, " (%s)", fault->lies_in);
    append_frame(summary, &crash->frame);
    text_append_char(summary, '.');
}

static struct error *explain_type_data(struct findings *findings, struct finding *finding,
                                       const struct facts *facts)
{
    for (size_t i = 0; facts->leaks && i < facts->leaks->all.count; i++) {
        const struct leak *leak = &facts->leaks->all.items[i];
        if (leak->suspect->type_data < facts->totals.resident[OWNER_TYPES] / 4 ||
            leak->suspect->loaders < (leak->suspect->type_data ? 1 : LEAST_UNWEIGHED_LOADERS))
            continue;
        text_append(&finding->summary, ": ");
        finding_count_loaders(finding, leak->suspect);
        text_append(&finding->summary, ", since ");
        TRY(finding_blame_leak(findings, finding, facts, leak));
        text_append_char(&finding->summary, '.');
        return NULL;
    }
    text_append(&finding->summary, ": there was no room for more types.");
    if (facts->heap) {
        text_truncate(&finding->next, 0);
        text_append(&finding->next, "loaders");
    }
    return NULL;
}

// The heap's holders are to blame only if the request would have fitted without them.
static struct error *explain_heap(struct findings *findings, struct finding *finding,
                                  const struct facts *facts, uint64_t requested)
{
    struct text *summary = &finding->summary;
    uint64_t live = facts->totals.live;
    if (facts->heap_limit && requested >= facts->heap_limit) {
        text_format(summary, ", which is more than the heap's limit of %s.",
                    spell_size(facts->heap_limit).text);
        return NULL;
    }
    if (facts->leaks)
        text_format(summary, ", with %s live", spell_size(live).text);
    if (facts->leaks && facts->heap_limit)
        text_format(summary, " of the heap's limit of %s", spell_size(facts->heap_limit).text);
    if (live > requested && live >= (facts->heap_limit ? facts->heap_limit / 3 : LEAST_FULL_HEAP))
        return finding_explain_heap(findings, finding, facts);
    text_append_char(summary, '.');
    return NULL;
}

// The heap's holders are not blamed, though another finding names the largest.
static void explain_unrecorded(struct finding *finding, const struct facts *facts)
{
    if (facts->leaks)
        text_format(&finding->summary, ", with %s live", spell_size(facts->totals.live).text);
    text_append(&finding->summary, ". The dump does not show whether the heap was full, another "
                                   "memory was, or one request was too large.");
}

static struct error *describe_shortage(struct findings *findings, struct finding *finding,
                                       const struct facts *facts, const struct fatal_error *error,
                                       const struct frame *frame)
{
    struct text *summary = &finding->summary;
    if (error->shortage.name)
        text_format(summary, " (%s)", error->shortage.name);
    append_frame(summary, frame);
    if (error->requested)
        text_format(summary, ", on asking for %s", spell_size(error->requested).text);
    switch (error->shortage.memory) {
    case EXHAUSTED_TYPE_DATA:
        return explain_type_data(findings, finding, facts);
    case EXHAUSTED_NATIVE:
        finding_explain_native(finding, facts);
        return NULL;
    case EXHAUSTED_LENGTH:
        text_append_char(summary, '.');
        return NULL;
    case EXHAUSTED_UNRECORDED:
        explain_unrecorded(finding, facts);
        return NULL;
    default:
        return explain_heap(findings, finding, facts, error->requested);
    }
}

static struct error *add_crash(void *context, const struct crash *crash)
{
    struct account_of_crash *account = context;
    const struct fatal_error *fatal = crash->fatal;
    struct finding *finding = account->finding;
    if (finding && !fatal->is_suppressed && account->causes++ < SHOWN_CAUSES) {
        text_append(&finding->evidence, "Caused by ");
        append_message(&finding->evidence, fatal->type ? fatal->type : "an exception",
                       fatal->message);
    }
    // Running out of memory matters more than an exception that only wraps it.
    bool is_shortage = fatal->shortage.memory && !fatal->is_suppressed;
    if (finding && (!is_shortage || string_equal(finding->name, "out_of_memory")))
        return NULL;
    if (!finding)
        TRY(findings_add(account->findings, "crash", SEVERITY_CRITICAL, "crash",
                         &account->finding));
    finding = account->finding;
    if (fatal->depth == 0) {
        append_message(&finding->evidence, fatal->type, fatal->message);
        append_message(&finding->evidence, NULL, fatal->detail);
        append_stack(&finding->evidence, crash);
    }
    if (!is_shortage) {
        describe_death(crash, &finding->summary);
        return NULL;
    }
    finding->name = "out_of_memory";
    text_truncate(&finding->summary, 0);
    text_append(&finding->summary, "The process ran out of memory");
    return describe_shortage(account->findings, finding, account->facts, fatal, &crash->frame);
}

struct error *find_crash(struct facts *facts, struct findings *findings)
{
    struct account_of_crash account = {.facts = facts, .findings = findings};
    return program_each_crash(facts->program, add_crash, &account, &facts->partial);
}

struct error *find_caught_shortage(struct facts *facts, struct findings *findings)
{
    vector_each (finding, &findings->all) {
        if (string_equal((*finding)->name, "out_of_memory"))
            return NULL;
    }
    vector_each (each, &facts->exceptions.groups) {
        const struct exception_group *group = *each;
        const struct throw_site *site = group->site;
        // One that has no stack was made in case of need, and never thrown.
        if (!group->shortage.memory || (!site->thrower.function && !site->thrower.address))
            continue;
        struct finding *finding;
        bool is_full = judge_heap_room(facts) != SEVERITY_NOTE;
        TRY(findings_add(findings, "out_of_memory", is_full ? SEVERITY_CRITICAL : SEVERITY_WARNING,
                         "", &finding));
        text_format(&finding->next, "exception 0x%" PRIx64, group->address);
        append_message(&finding->evidence, group->type, group->message);
        text_append(&finding->evidence,
                    "The figures are those of now, and not of when it was thrown.\n");
        text_append(&finding->summary, "The process has lived through running out of memory");
        return describe_shortage(findings, finding, facts,
                                 &(struct fatal_error){.shortage = group->shortage},
                                 site->own.function ? &site->own : &site->thrower);
    }
    return NULL;
}
