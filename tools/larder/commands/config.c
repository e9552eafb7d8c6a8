#include <stdlib.h>

#include "cli/open.h"
#include "cli/units.h"
#include "inspect/pending.h"

static enum larder_status set_maxmemory(struct larder *cache, const char *text)
{
    return larder_resize(cache, parse_ceiling(text));
}

static enum larder_status set_disk(struct larder *cache, const char *path)
{
    return larder_set_disk(cache, path, 0);
}

static enum larder_status set_disk_size(struct larder *cache, const char *text)
{
    return larder_set_disk(cache, NULL, parse_size_or_off(text));
}

static enum larder_status set_sampling(struct larder *cache, const char *text)
{
    bool on = strcasecmp(text, "on") == 0 || strcasecmp(text, "yes") == 0;

    if (!on && strcasecmp(text, "off") != 0 && strcasecmp(text, "no") != 0)
        fail("sampling is on or off, not '%s'", text);
    return larder_set_sampling(cache, on);
}

struct setting {
    const char *name;
    struct cell value;
    enum larder_status (*change)(struct larder *cache, const char *text); /* NULL if fixed. */
};

enum { SETTINGS = 10 };

static void describe(const struct larder_info *info, const struct larder_disk *disk,
                     struct setting settings[SETTINGS])
{
    const struct setting all[SETTINGS] = {
        {"maxmemory", SIZE_CELL(info->size), set_maxmemory},
        {"maxmemory-policy", text_cell(info->policy), larder_set_policy},
        {"sampling", text_cell(info->sampling ? "on" : "off"), set_sampling},
        {"disk", text_cell(disk->size ? disk->path : "off"), set_disk},
        {"disk-size", SIZE_CELL(disk->size), set_disk_size},
        {"maxmemory-min", SIZE_CELL(info->size_min)},
        {"maxmemory-max", SIZE_CELL(info->size_max)},
        {"value-max", SIZE_CELL(info->value_max)},
        {"events", SIZE_CELL(info->events_size)},
        {"compress-above", SIZE_CELL(info->compress_above)},
    };

    memcpy(settings, all, sizeof all);
}

static const struct setting *find(const struct setting settings[SETTINGS], const char *name)
{
    for (size_t i = 0; i < SETTINGS; i++)
        if (strcasecmp(settings[i].name, name) == 0)
            return &settings[i];
    fail("there is no setting '%s'; maxmemory, maxmemory-policy, sampling, disk and disk-size can "
         "be changed",
         name);
}

static void show(const struct setting *settings, size_t count, struct style style)
{
    if (style.format == STYLE_JSON) {
        json_t *object = json_object();

        for (size_t i = 0; i < count; i++)
            cell_put_json(object, settings[i].name, settings[i].value);
        json_print(object);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (count > 1)
            printf("%-17s ", settings[i].name);
        if (settings[i].value.kind == CELL_SIZE && !style.exact)
            fputs(exact_size_label(settings[i].value.number).text, stdout);
        else
            cell_print(settings[i].value, style.exact);
        putchar('\n');
    }
}

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0];
    char **words = args->operands + 1;

    /* As in Redis's CONFIG GET and CONFIG SET. */
    if (args->count == 4 && strcasecmp(words[0], "set") != 0)
        args_refuse(args, "too many arguments");
    if (args->count == 4 || (args->count == 3 && strcasecmp(words[0], "get") == 0))
        words++;

    struct larder *cache = words[0] && words[1] ? open_to_manage(name) : open_to_look(name);
    struct larder_info info = info_of(cache);
    struct larder_disk disk = disk_of(cache);
    struct setting settings[SETTINGS];

    describe(&info, &disk, settings);
    if (!words[0]) {
        show(settings, SETTINGS, style_of(args));
        if (!args_text(args, "json"))
            pending_tell(&info);
    } else {
        const struct setting *setting = find(settings, words[0]);

        if (!words[1])
            show(setting, 1, style_of(args));
        else if (setting->change)
            must(setting->change(cache, words[1]));
        else
            fail("%s cannot be changed here; 'larder create --replace' makes a new cache",
                 setting->name);
    }
    larder_close(cache);
    return EXIT_DONE;
}

const struct command config_command = {
    .name = "config",
    .operands = "NAME [SETTING [VALUE]]",
    .least = 1,
    .most = 4,
    .summary = "Show or change the ceiling, policy and disk of a live cache.",
    .details = "maxmemory takes a size from maxmemory-min to maxmemory-max. Growing keeps every\n"
               "item, and shrinking evicts by the policy. maxmemory-policy takes a policy.\n"
               "A change lasts until the application's own setting is edited.\n"
               "sampling, which hotkeys and advise need, is on or off.\n"
               "disk adds a disk tier of 1G in that file, or moves the one that there is.\n"
               "disk-size takes a size, or off, which evicts its values and removes the file.\n"
               "As in Redis, SETTING may follow the word get or set.",
    .flags = {JSON_FLAG, BYTES_FLAG},
    .examples = {"larder config pages", "larder config pages maxmemory 48M",
                 "larder config pages maxmemory-policy allkeys-lfu"},
    .run = run,
};
