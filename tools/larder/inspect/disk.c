#include "inspect/disk.h"

#include <math.h>

double disk_read_time(const struct larder_stats *stats)
{
    return stats->disk_hits ? (double)stats->disk_read_us / (double)stats->disk_hits : NAN;
}

static void add_row(struct table *statistics, const char *name, struct cell value,
                    const char *meaning)
{
    table_add(statistics, (struct cell[]){text_cell(name), value, text_cell(meaning)});
}

/* A path would widen the column of values, so it takes the place of a meaning. */
void disk_add_rows(struct table *statistics, const struct larder_disk *disk,
                   const struct larder_stats *stats)
{
    if (disk->size) {
        add_row(statistics, "disk_mean_us", RATE_CELL(disk_read_time(stats)),
                "The mean time of a read from the disk, in microseconds.");
        add_row(statistics, "disk", text_cell(disk->problem ? "unusable" : "in use"), disk->path);
    }
    if (disk->size || disk->maintained)
        add_row(statistics, "maintained", text_cell(disk->maintained ? "yes" : "no"),
                "Whether a maintainer spills and cleans in the writers' place.");
}

json_t *disk_json(const struct larder_disk *disk, const struct larder_stats *stats)
{
    if (!disk->size)
        return json_null();

    json_t *object = json_object();
    cell_put_json(object, "path", text_cell(disk->path));
    cell_put_json(object, "problem", text_cell(disk->problem));
    json_put(object, "maintained", json_boolean(disk->maintained));
    json_put(object, "mean_read_us", json_measure(disk_read_time(stats)));
    return object;
}

void disk_tell_problem(const struct larder_disk *disk)
{
    flush_output();
    if (disk->problem)
        notice("the disk tier's file %s cannot be used: %s; if it is lost, delete what is left of "
               "it, and reload the application or run `larder config NAME disk PATH`",
               disk->path, disk->problem);
}
