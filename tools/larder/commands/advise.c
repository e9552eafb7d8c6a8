#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/open.h"
#include "cli/units.h"
#include "inspect/samples.h"

/* "95%", "95" or "0.95". */
static double parse_ratio(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    bool read = end > text;

    end += strspn(end, " ");
    bool percent = *end == '%';
    if (!read || end[percent] || !(number > 0 && number <= 100))
        fail("'%s' is not a hit ratio; write it as 95%% or 0.95", text);
    if (number == 1 && !percent)
        fail("a hit ratio of '%s' could be 1%% or 100%%; add the percent sign", text);
    return percent || number > 1 ? number / 100 : number;
}

static void print_least(const struct larder_advice *advice, double target, struct style style)
{
    const struct larder_advice_point *last = &advice->points[LARDER_ADVICE_POINTS - 1];
    uint64_t size = advice_size_for(advice, target);

    if (!size) {
        printf("No size up to %s reaches %g%%: that one gives %s.\n", size_label(last->size).text,
               100 * target, percent_label(last->hit_ratio).text);
        return;
    }
    printf("The least size for %g%% is ", 100 * target);
    cell_print(SIZE_CELL(size), style.exact);
    puts(advice->points[0].hit_ratio >= target && size > LARDER_SIZE_MIN ? " or less." : ".");
}

/* What the cache would do with a disk tier of another size. */
struct prospect {
    bool known;
    uint64_t size;
    struct larder_disk_advice advice;
};

static struct prospect prospect_of(const struct args *args, struct larder *cache)
{
    struct prospect disk = {.size = args_number(args, "disk-size", parse_size_or_off, 0)};

    if (disk.size) {
        disk.size = disk.size == UINT64_MAX ? 0 : disk.size;
        disk.known = found(larder_advise_disk(cache, disk.size, &disk.advice));
    }
    return disk;
}

static void print_prospect(const struct prospect *disk, double present)
{
    if (disk->size)
        printf("With a disk of %s", size_label(disk->size).text);
    else
        printf("With no disk");
    printf(", the hit ratio would be %s%s, against %s now.\n",
           percent_label(disk->advice.hit_ratio).text, disk->advice.at_least ? " or more" : "",
           percent_label(present).text);
    if (disk->size && !disk->advice.usable)
        puts("None of the items that are read again would go to a disk.");
    else if (disk->advice.usable < disk->size)
        printf("Only about %s of it would be used: its keys would then take half of the memory.\n",
               size_label(disk->advice.usable).text);
}

static json_t *prospect_json(const struct prospect *disk)
{
    if (!disk->known)
        return json_null();

    json_t *object = json_object();
    json_put(object, "size_bytes", json_count(disk->size));
    json_put(object, "usable_bytes", json_count(disk->advice.usable));
    json_put(object, "hit_ratio", json_measure(disk->advice.hit_ratio));
    json_put(object, "at_least", json_boolean(disk->advice.at_least));
    return object;
}

static void print_json(const struct larder_advice *advice, const struct table *table, double target,
                       const struct prospect *disk)
{
    json_t *object = json_object();
    uint64_t least = isnan(target) ? 0 : advice_size_for(advice, target);

    json_put(object, "reads", json_count(advice->reads));
    json_put(object, table->name, table_json(table));
    json_put(object, "target", json_measure(target));
    cell_put_json(object, "least_size_bytes", least ? SIZE_CELL(least) : NO_CELL);
    json_put(object, "disk", prospect_json(disk));
    json_print(object);
}

static enum exit_status run(const struct args *args)
{
    struct style style = style_of(args);
    double target = args_text(args, "target") ? parse_ratio(args_text(args, "target")) : NAN;
    struct larder *cache = open_to_look(args->operands[0]);
    struct larder_advice advice;

    if (!found(larder_advise(cache, &advice))) {
        notice("there have been no reads at this size and policy; try again once the application "
               "has run");
        advice = (struct larder_advice){0};
    }

    struct prospect disk = prospect_of(args, cache);
    struct table table = advice_table(&advice, style.format == STYLE_JSON ? 1 : 2);
    if (style.format == STYLE_JSON) {
        print_json(&advice, &table, target, &disk);
    } else if (table.rows > 0) {
        table_print_text(&table, style, stdout);
        printf("\nFrom %" PRIu64 " reads.\n", advice.reads);
        if (!isnan(target))
            print_least(&advice, target, style);
        if (disk.known)
            print_prospect(&disk, advice.points[LARDER_ADVICE_PRESENT].hit_ratio);
    }
    table_free(&table);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command advise_command = {
    .name = "advise",
    .operands = "NAME",
    .least = 1,
    .most = 1,
    .summary = "Estimate the hit ratio at a quarter to eight times the size.",
    .details = "It uses a sample of the accesses since the size or the policy last changed.\n"
               "A read's weight halves every hour. The ratio at the present size is exact.\n"
               "Misses of keys that were never stored, or had expired or been deleted, are\n"
               "misses at every size. The sample reaches to 16 times the memory, or 4 times the\n"
               "memory and the present disk, so a larger disk may gain more than it says.",
    .flags = {{"target", "RATIO", "Also print the least size for this ratio, such as 95%."},
              {"disk-size", "SIZE", "Also estimate it with a disk tier of this size, or off."},
              JSON_FLAG,
              BYTES_FLAG},
    .examples = {"larder advise pages", "larder advise pages --target 95% --json",
                 "larder advise pages --disk-size 1G"},
    .run = run,
};
