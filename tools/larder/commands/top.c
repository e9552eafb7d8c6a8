#include <stdlib.h>

#include "cli/clock.h"
#include "cli/open.h"
#include "cli/units.h"
#include "top/watchlist.h"

static const struct top_panel *const panels[] = {
    &top_memory, &top_disk, &top_rates, &top_advice, &top_hot_keys,
};

struct view {
    struct watchlist list;
    uint64_t shown_id; /* The id of the cache that the panels' states describe. */
    void *states[COUNT_OF(panels)];
};

static void read_panels(struct view *view)
{
    if (view->list.count == 0)
        return;

    const struct watched *watched = &view->list.caches[view->list.selected];
    for (size_t i = 0; i < COUNT_OF(panels); i++) {
        if (!view->states[i] || view->shown_id != watched->meter.info.id) {
            free(view->states[i]);
            view->states[i] = allocated(calloc(1, panels[i]->state_size + 1));
        }
        if (panels[i]->read)
            panels[i]->read(view->states[i], watched);
    }
    view->shown_id = watched->meter.info.id;
}

static void draw(const struct view *view)
{
    const struct watchlist *list = &view->list;

    screen_begin();
    if (list->count == 0)
        screen_print(INK_PLAIN, "Waiting for a cache that you may read.");
    if (list->count > 1) {
        watchlist_draw(list, (size_t)screen_lines_left() / 4 + 1);
        screen_newline();
    }
    for (size_t i = 0; i < COUNT_OF(panels) && list->count; i++) {
        if (i > 0 && !panels[i]->joins_previous)
            screen_newline();
        panels[i]->draw(view->states[i], &list->caches[list->selected]);
    }
    screen_show(list->count > 1 ? "q quits; up and down choose a cache" : "q quits");
}

/* Draws and answers keys for one interval. Gives false to quit. */
static bool attend(struct view *view, uint64_t interval_ms)
{
    struct watchlist *list = &view->list;
    uint64_t now = clock_ms(CLOCK_MONOTONIC), due = now + interval_ms;

    for (; now < due; now = clock_ms(CLOCK_MONOTONIC)) {
        draw(view);

        enum press press = screen_wait(due - now);
        if (press == PRESS_QUIT)
            return false;
        if (list->count > 1 && (press == PRESS_UP || press == PRESS_DOWN)) {
            list->selected += press == PRESS_DOWN ? 1 : list->count - 1;
            list->selected %= list->count;
            read_panels(view);
        }
    }
    return true;
}

static enum exit_status run(const struct args *args)
{
    uint64_t interval_ms = args_number(args, "interval", parse_interval, 1000);
    struct view view = {.list.only = args->operands[0]};

    if (view.list.only)
        larder_close(open_to_look(view.list.only)); /* Fails on a wrong name. */
    screen_open();
    do {
        watchlist_read(&view.list);
        read_panels(&view);
    } while (attend(&view, interval_ms));
    screen_close();

    for (size_t i = 0; i < COUNT_OF(panels); i++)
        free(view.states[i]);
    watchlist_free(&view.list);
    return EXIT_DONE;
}

const struct command top_command = {
    .name = "top",
    .operands = "[NAME]",
    .most = 1,
    .summary = "Watch rates, hit ratio, memory, disk and hot keys on a terminal.",
    .details = "With no NAME, it lists every cache, and the arrow keys choose one. A counter is\n"
               "shown once it is above 0. q quits.",
    .flags = {{"interval", "TIME", "The time between readings. The default is 1s.", 'd'}},
    .examples = {"larder top", "larder top pages --interval 500ms"},
    .run = run,
};
