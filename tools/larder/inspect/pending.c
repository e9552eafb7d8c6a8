#include "inspect/pending.h"

#include <stdlib.h>

#include "cli/command.h"

#define LAYOUT_OF_0_1 1

static const struct {
    const char *word, *name, *meaning;
} settings[PENDING_SETTINGS] = {
    [PENDING_SIZE] = {"size", "pending_size_bytes", "A declared size, not yet applied."},
    [PENDING_POLICY] = {"policy", "pending_policy", "A declared policy, not yet applied."},
    [PENDING_EVENTS] = {"events", "pending_events_bytes",
                        "A declared event ring, not yet applied."},
    [PENDING_DISK_SIZE] = {"disk_size", "pending_disk_size_bytes",
                           "A declared disk size, not yet applied."},
    [PENDING_DISK] = {"disk", "pending_disk",
                      "A file is declared for the disk tier, and not yet used."},
};

static struct cell size_cell(uint64_t size)
{
    return size ? SIZE_CELL(size == UINT64_MAX ? 0 : size) : NO_CELL;
}

struct cell pending_cell(const struct larder_info *info, enum pending_setting setting)
{
    if (setting == PENDING_POLICY)
        return text_cell(info->pending_policy);
    if (setting == PENDING_DISK)
        return text_cell(info->pending_disk ? "new" : NULL);
    if (setting == PENDING_DISK_SIZE)
        return size_cell(info->pending_disk_size);
    return size_cell(setting == PENDING_SIZE ? info->pending_size : info->pending_events_size);
}

bool awaits_upgrade(const struct larder_info *info)
{
    return info->layout == LAYOUT_OF_0_1;
}

unsigned pending_count(const struct larder_info *info)
{
    unsigned count = awaits_upgrade(info);

    for (enum pending_setting i = 0; i < PENDING_SETTINGS; i++)
        count += pending_cell(info, i).kind != CELL_NONE;
    return count;
}

char *pending_summary(const struct larder_info *info)
{
    char *summary = awaits_upgrade(info) ? formatted("upgrade") : NULL;

    for (enum pending_setting i = 0; i < PENDING_SETTINGS; i++) {
        struct cell cell = pending_cell(info, i);

        if (cell.kind == CELL_NONE)
            continue;
        char *before = summary, *value = cell.kind == CELL_SIZE && !cell.number
                                             ? formatted("off")
                                             : cell_text(cell, false);
        summary = formatted("%s%s%s=%s", before ? before : "", before ? "," : "", settings[i].word,
                            value);
        free(before);
        free(value);
    }
    return summary;
}

char *pending_explanation(const struct larder_info *info)
{
    char *summary = pending_summary(info);

    if (!summary)
        return NULL;

    char *text = formatted("pending: %s: %s", summary,
                           info->pending_reason ? info->pending_reason
                                                : "stop its processes, and run `larder apply`");
    free(summary);
    return text;
}

void pending_tell(const struct larder_info *info)
{
    char *text = pending_explanation(info);

    flush_output();
    if (text)
        notice("%s", text);
    free(text);
}

void pending_add_rows(struct table *statistics, const struct larder_info *info)
{
    if (awaits_upgrade(info))
        table_add(
            statistics,
            (struct cell[]){text_cell("layout"), COUNT_CELL(info->layout),
                            text_cell("An older release's layout. The next writer upgrades it.")});
    for (enum pending_setting i = 0; i < PENDING_SETTINGS; i++) {
        struct cell cell = pending_cell(info, i);

        if (cell.kind != CELL_NONE)
            table_add(statistics, (struct cell[]){text_cell(settings[i].name), cell,
                                                  text_cell(settings[i].meaning)});
    }
}

void pending_put_json(json_t *object, const struct larder_info *info)
{
    cell_put_json(object, "layout", COUNT_CELL(info->layout));
    for (enum pending_setting i = 0; i < PENDING_SETTINGS; i++)
        cell_put_json(object, settings[i].name, pending_cell(info, i));
    cell_put_json(object, "pending_reason", text_cell(info->pending_reason));
}
