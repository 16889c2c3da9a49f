#include "core/diagnosis/findings.h"

#include <stdio.h>

const char *severity_name(enum severity severity)
{
    static const char *const names[SEVERITY_COUNT] = {"critical", "warning", "note"};
    return names[severity];
}

void findings_deinit(struct findings *findings)
{
    vector_each (finding, &findings->all) {
        text_deinit(&(*finding)->summary);
        text_deinit(&(*finding)->evidence);
        text_deinit(&(*finding)->next);
    }
    vector_deinit(&findings->all);
    arena_deinit(&findings->arena);
}

struct error *findings_add(struct findings *findings, const char *name, enum severity severity,
                           const char *next, struct finding **result)
{
    struct finding *finding = ALLOCATED(arena_new(&findings->arena, struct finding, 1));
    *finding = (struct finding){.name = ALLOCATED(arena_string(&findings->arena, name)),
                                .severity = severity,
                                .weight = USUAL_WEIGHT,
                                .order = findings->all.count};
    TRY(vector_push(&findings->all, finding));
    text_append(&finding->next, next);
    *result = finding;
    return NULL;
}

struct error *findings_add_gap(struct findings *findings, const char *what, struct error *cause)
{
    AUTO_ERROR struct error *owned = cause;
    struct finding *finding;
    TRY(findings_add(findings, GAP_FINDING, SEVERITY_NOTE, "info", &finding));
    finding->weight = 0;
    text_format(&finding->summary, "coredig could not examine %s.", what);
    text_format(&finding->evidence, "%s\n", owned->message);
    return NULL;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return compare_u64(a->severity, b->severity);
    return a->weight != b->weight ? compare_u64(b->weight, a->weight)
                                  : compare_u64(a->order, b->order);
}

struct error *findings_finish(struct findings *findings)
{
    vector_each (finding, &findings->all) {
        TRY(text_check(&(*finding)->summary));
        TRY(text_check(&(*finding)->evidence));
        TRY(text_check(&(*finding)->next));
    }
    vector_sort(&findings->all, compare_findings);
    return NULL;
}

static struct spelled spell(void (*append)(struct text *, uint64_t), uint64_t number)
{
    AUTO_TEXT struct text text = {0};
    struct spelled spelled;
    append(&text, number);
    snprintf(spelled.text, sizeof(spelled.text), "%s", text_string(&text));
    return spelled;
}

struct spelled spell_size(uint64_t bytes)
{
    return spell(text_append_size, bytes);
}

struct spelled spell_count(uint64_t count)
{
    return spell(text_append_grouped, count);
}
