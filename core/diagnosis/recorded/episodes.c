#include "core/diagnosis/recorded/episodes.h"

#include "core/events/recorded_stack.h"

void site_tally_deinit(struct site_tally *tally)
{
    vector_each (site, &tally->sites)
        vector_deinit(&(*site)->stretches);
    vector_deinit(&tally->sites);
    map_deinit(&tally->by_key);
    map_deinit(&tally->texts);
    text_deinit(&tally->key);
    arena_deinit(&tally->arena);
}

static struct error *intern(struct site_tally *tally, const char *text, const char **result)
{
    *result = text ? map_get_name(&tally->texts, text) : NULL;
    if (*result || !text)
        return NULL;
    char *kept = ALLOCATED(arena_string(&tally->arena, text));
    *result = kept;
    return map_put_name(&tally->texts, kept, kept);
}

static struct error *find_site(struct site_tally *tally, const char *subject,
                               const struct event_frame *frame, struct site **result)
{
    struct text *key = &tally->key;
    text_truncate(key, 0);
    text_format(key, "%s\n", subject);
    size_t place_start = key->length;
    if (frame)
        text_append_event_frame(key, frame);
    TRY(text_check(key));
    *result = map_get_name(&tally->by_key, key->data);
    if (*result)
        return NULL;
    const char *kept = ALLOCATED(text_keep(key, &tally->arena));
    struct site *site = *result = ALLOCATED(arena_new(&tally->arena, struct site, 1));
    site->place = frame ? kept + place_start : NULL;
    TRY(intern(tally, subject, &site->subject));
    TRY(vector_push(&tally->sites, site));
    return map_put_name(&tally->by_key, kept, site);
}

struct error *site_tally_add(struct site_tally *tally, const char *subject,
                             const struct observation *observation, double weight)
{
    const struct occurrence *occurrence = &observation->occurrence;
    const struct event_thread *holder = observation->holder;
    struct site *site;
    struct stretch stretch = {.from_ns = occurrence->time_ns,
                              .to_ns = occurrence_end(occurrence),
                              .weight = weight,
                              .thread = occurrence->thread ? occurrence->thread->id : 0,
                              .holder = holder ? holder->id : 0};
    TRY(find_site(tally, subject, event_stack_site(occurrence->stack), &site));
    TRY(intern(tally, observation->detail, &stretch.detail));
    TRY(intern(tally, holder ? holder->name : NULL, &stretch.holder_name));
    return vector_push(&site->stretches, stretch);
}

static int compare_within_threads(const void *left, const void *right)
{
    const struct stretch *a = left;
    const struct stretch *b = right;
    if (a->thread != b->thread)
        return compare_u64(a->thread, b->thread);
    return a->from_ns != b->from_ns ? compare_u64(a->from_ns, b->from_ns)
                                    : compare_u64(b->to_ns, a->to_ns);
}

static void drop_nested(stretches *all)
{
    size_t count = 0;
    vector_sort(all, compare_within_threads);
    vector_each (each, all) {
        const struct stretch *last = count ? &all->items[count - 1] : NULL;
        if (!last || !each->thread || last->thread != each->thread || each->to_ns >= last->to_ns)
            all->items[count++] = *each;
    }
    all->count = count;
}

static double excess(const struct episode *episode, uint64_t until_ns, double tolerated)
{
    return episode->weight -
           tolerated * (double)(max_u64(until_ns, episode->to_ns) - episode->from_ns);
}

// This is Kadane's search: a run ends once the quiet after it has used up its excess.
struct episode site_find_episode(struct site *site, double tolerated)
{
    struct episode best = {.site = site};
    struct episode run = best;
    drop_nested(&site->stretches);
    vector_sort_by_key(&site->stretches);
    vector_each (each, &site->stretches) {
        if (run.count == 0 || excess(&run, each->from_ns, tolerated) <= 0)
            run = (struct episode){site, each, 0, each->from_ns, each->to_ns, 0, each};
        run.count++;
        run.to_ns = max_u64(run.to_ns, each->to_ns);
        run.weight += each->weight;
        run.heaviest = each->weight > run.heaviest->weight ? each : run.heaviest;
        if (excess(&run, 0, tolerated) > excess(&best, 0, tolerated))
            best = run;
    }
    return best;
}

static int compare_episodes(const void *left, const void *right)
{
    const struct episode *a = left;
    const struct episode *b = right;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1)
                                  : compare_u64(a->from_ns, b->from_ns);
}

struct error *site_tally_find_episodes(struct site_tally *tally, double tolerated, double least,
                                       episodes *found)
{
    vector_each (site, &tally->sites) {
        struct episode episode = site_find_episode(*site, tolerated);
        if (episode.count > 0 && episode.weight >= least)
            TRY(vector_push(found, episode));
    }
    vector_sort(found, compare_episodes);
    return NULL;
}

struct error *episode_count_threads(const struct episode *episode, size_t *count)
{
    AUTO_MAP struct map threads = {0};
    for (size_t i = 0; i < episode->count; i++)
        TRY(map_put(&threads, episode->first[i].thread, count));
    *count = threads.count;
    return NULL;
}

uint64_t episode_duration(const struct episode *episode)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < episode->count; i++)
        sum += episode->first[i].to_ns - episode->first[i].from_ns;
    return sum;
}
