#include "repl/commands/threads/thread_lists.h"

#include "repl/language/arguments.h"

void thread_texts_deinit(struct thread_texts *texts)
{
    text_deinit(&texts->ids);
    text_deinit(&texts->names);
    text_deinit(&texts->for_people);
}

void thread_texts_fill(struct thread_texts *texts, struct any_thread *const *threads, size_t count,
                       size_t most_for_people)
{
    for (size_t i = 0; i < count; i++) {
        text_append(&texts->ids, i > 0 ? " " : "");
        text_append_decimal(&texts->ids, threads[i]->id);
        size_t start = texts->names.length;
        text_append(&texts->names, threads[i]->name ? threads[i]->name : "");
        text_end_line(&texts->names, start);
        if (i >= most_for_people)
            continue;
        text_append(&texts->for_people, i > 0 ? ", " : "");
        text_append(&texts->for_people, threads[i]->is_virtual ? "virtual " : "");
        text_append_thread(&texts->for_people, threads[i]->id, threads[i]->name);
    }
    if (count <= most_for_people)
        return;
    text_append(&texts->for_people, " and ");
    text_append_grouped(&texts->for_people, count - most_for_people);
    text_append(&texts->for_people, " more");
}

// A thread's own name counts before any that it would match as a glob.
static struct error *choose_by_name(const struct census *census, const char *word,
                                    chosen_threads *chosen)
{
    for (int is_glob = 0; is_glob < 2 && chosen->count == 0; is_glob++) {
        vector_each (thread, &census->all) {
            const char *name = (*thread)->name;
            if (name && (is_glob ? glob_match(word, name) : string_equal(word, name)))
                TRY(vector_push(chosen, *thread));
        }
    }
    return NULL;
}

static struct error *choose_platform(const struct census *census, uint64_t number,
                                     chosen_threads *chosen)
{
    const struct target *target = census->program->target;
    const struct thread *thread = target_find_thread(target, number);
    uint64_t position = thread ? (uint64_t)(thread - target->threads.items) : number;
    return position < target->threads.count ? vector_push(chosen, census->all.items[position])
                                            : NULL;
}

static struct error *choose_virtual(struct call *call, struct census *census, uint64_t id,
                                    chosen_threads *chosen)
{
    if (!census_find(census, id | VIRTUAL_THREAD))
        TRY(census_add_parked(census, &call->partial));
    struct any_thread *thread = census_find(census, id | VIRTUAL_THREAD);
    return thread ? vector_push(chosen, thread) : NULL;
}

static struct error *choose_selected(struct call *call, struct census *census,
                                     chosen_threads *chosen)
{
    const struct thread *thread;
    if (call->session->focus.parked_thread)
        return choose_virtual(call, census, call->session->focus.parked_thread, chosen);
    TRY(call_thread(call, &thread));
    return choose_platform(census, thread->id, chosen);
}

static struct error *choose_by_word(struct call *call, struct census *census, const char *word,
                                    bool is_virtual, chosen_threads *chosen)
{
    struct value number;
    if (!error_consume(expr_parse_number(word, &number)) && type_is_integral(number.type))
        return is_virtual ? choose_virtual(call, census, number.bits, chosen)
                          : choose_platform(census, number.bits, chosen);
    bool is_glob = strpbrk(word, "*?");
    if (!is_glob)
        TRY(choose_by_name(census, word, chosen));
    if (chosen->count > 0)
        return NULL;
    TRY(census_add_parked(census, &call->partial));
    return choose_by_name(census, word, chosen);
}

struct error *call_choose_threads(struct call *call, struct census *census, const char *word,
                                  bool is_virtual, chosen_threads *chosen)
{
    TRY(word ? choose_by_word(call, census, word, is_virtual, chosen)
             : choose_selected(call, census, chosen));
    if (chosen->count > 0)
        return NULL;
    return error_create(ERROR_NOT_FOUND, "there is no %sthread %s; `threads%s` lists them",
                        is_virtual ? "virtual " : "", word ? word : "that is selected",
                        is_virtual ? " --virtual" : "");
}
