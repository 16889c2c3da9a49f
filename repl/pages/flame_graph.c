#include "repl/pages/flame_graph.h"

#include "repl/pages/flame_svg.h"
#include "repl/session/result_file.h"

bool flame_graph_is_picture(const char *path)
{
    const char *extension = strrchr(path_basename(path), '.');
    return extension && string_equal_ignoring_case(extension, ".svg");
}

struct error *flame_graph_check_path(struct session *session, const char *path)
{
    return flame_graph_is_picture(path) ? result_file_check(session, path)
                                        : page_check_path(session, path);
}

struct error *flame_graph_write(const struct flame_graph *graph, struct session *session,
                                const char *path)
{
    AUTO_TEXT struct text picture = {0};
    AUTO_PAGE struct page page = {0};
    if (flame_graph_is_picture(path)) {
        TRY(flame_svg_append(graph, &picture));
        return result_file_write(session, path, &picture);
    }
    // A warning belongs to the section before it, and should be above the graph.
    if (graph->note) {
        page_add_note(&page, "", graph->note);
        page_add_partial(&page, graph->partial);
    }
    if (graph->flames.profile->nodes.count > 0 || !graph->note)
        page_add_flames(&page, "", graph->flames);
    if (!graph->note)
        page_add_partial(&page, graph->partial);
    return page_write(&page, session, graph->title, graph->program, path);
}
