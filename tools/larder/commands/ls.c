#include <stdlib.h>
#include <sys/param.h>

#include "cli/open.h"
#include "cli/units.h"
#include "inspect/caches.h"
#include "inspect/disk.h"
#include "inspect/link.h"
#include "inspect/pending.h"
#include "inspect/process.h"
#include "output/table.h"

enum {
    NAME,
    OWNER,
    GROUP,
    MODE,
    SIZE,
    USED,
    USE,
    ITEMS,
    POLICY,
    ATTACHED,
    STATE,
    LINK,
    COMMAND,
    PENDING,
    PATH,
    LAYOUT,
    DISK,
    DISK_PATH,
    PENDING_FIRST, /* One for each enum pending_setting. */
    WIDTH = PENDING_FIRST + PENDING_SETTINGS
};

static const struct column cache_columns[WIDTH] = {
    [NAME] = {"name", "NAME"},
    [OWNER] = {"owner", "OWNER"},
    [GROUP] = {"group", "GROUP"},
    [MODE] = {"mode", "MODE"},
    [SIZE] = {"size_bytes", "SIZE"},
    [USED] = {"used_bytes", "USED"},
    [USE] = {"use", "USE%"},
    [ITEMS] = {"items", "ITEMS"},
    [POLICY] = {"policy", "POLICY"},
    [ATTACHED] = {"attached", "ATTACHED"},
    [STATE] = {"state", "STATE"},
    [LINK] = {"link", "LINK"},
    [COMMAND] = {"command", "COMMAND"},
    [PENDING] = {"pending", "PENDING"},
    [PATH] = {"path", "PATH"},
    [LAYOUT] = {"layout", "LAYOUT"},
    [DISK] = {"disk_size_bytes", "DISK"},
    [DISK_PATH] = {"disk_path", "DISK_PATH"},
    [PENDING_FIRST + PENDING_SIZE] = {"pending_size_bytes", "PENDING_SIZE"},
    [PENDING_FIRST + PENDING_POLICY] = {"pending_policy", "PENDING_POLICY"},
    [PENDING_FIRST + PENDING_EVENTS] = {"pending_events_bytes", "PENDING_EVENTS"},
    [PENDING_FIRST + PENDING_DISK_SIZE] = {"pending_disk_size_bytes", "PENDING_DISK_SIZE"},
    [PENDING_FIRST + PENDING_DISK] = {"pending_disk", "PENDING_DISK"},
};

#define USUAL_COLUMNS                                                                              \
    "name,owner,mode,size,used,use,items,policy,attached,state,link,command,pending,disk"
#define JSON_COLUMNS                                                                               \
    USUAL_COLUMNS ",group,path,layout,pending_size,pending_policy,pending_events,disk_path,"       \
                  "pending_disk_size,pending_disk"

static const struct column process_columns[] = {
    {"pid", "PID"}, {"user", "USER"}, {"command", "COMMAND"}};

/*
 * A cache with no process attached is idle, not orphaned, while its pool's master runs: a pool may
 * have no workers between requests.
 */
static const char *state_of(const struct larder_info *info, size_t attached)
{
    if (awaits_upgrade(info))
        return "outdated";
    if (!info->path)
        return "anonymous";
    return attached ? "live" : info->master ? "idle" : "orphaned";
}

/* Fills in the columns that need the cache open, and gives its file's owner and mode. */
static enum larder_status describe(struct larder *cache, struct cell row[WIDTH], struct stat *file,
                                   char **pending, struct larder_disk *disk)
{
    struct larder_info info = {0};
    struct larder_stats stats = {0};
    struct larder_link link = {0};
    size_t attached = 0;
    enum larder_status status;

    if ((status = larder_info(cache, &info)) != LARDER_OK ||
        (status = larder_stats(cache, &stats)) != LARDER_OK ||
        (status = larder_link(cache, &link)) != LARDER_OK ||
        (status = larder_disk_info(cache, disk)) != LARDER_OK ||
        (status = larder_attached(cache, NULL, 0, &attached)) != LARDER_OK)
        return status;

    uint64_t used = stats.payload_bytes + stats.overhead_bytes;
    *file = (struct stat){.st_uid = info.uid, .st_gid = info.gid, .st_mode = info.mode};
    row[SIZE] = SIZE_CELL(info.size);
    row[USED] = SIZE_CELL(used);
    row[USE] = SHARE_CELL((double)used / (double)info.size);
    row[ITEMS] = COUNT_CELL(stats.items);
    row[POLICY] = text_cell(info.policy);
    row[ATTACHED] = COUNT_CELL(attached);
    row[STATE] = text_cell(state_of(&info, attached));
    row[LINK] = link_cell(&link);
    row[PATH] = text_cell(info.path);
    row[LAYOUT] = COUNT_CELL(info.layout);
    row[DISK] = disk->size ? SIZE_CELL(disk->size) : NO_CELL;
    row[DISK_PATH] = text_cell(disk->size ? disk->path : NULL);
    *pending = pending_summary(&info);
    row[PENDING] = text_cell(*pending);
    for (enum pending_setting i = 0; i < PENDING_SETTINGS; i++)
        row[PENDING_FIRST + i] = pending_cell(&info, i);
    return LARDER_OK;
}

static const char *trouble(enum larder_status status)
{
    if (status == LARDER_DENIED)
        return "denied";
    if (status == LARDER_INCOMPATIBLE)
        return "incompatible";
    return status == LARDER_CORRUPT ? "damaged" : "unreadable";
}

/* Gives false if there is nothing at the name, which may have been removed a moment ago. */
static bool add_cache(struct table *caches, const size_t *chosen, const char *name)
{
    struct cell row[WIDTH] = {[NAME] = text_cell(name)}, shown[CHOSEN_MAX];
    struct larder *cache;
    struct process process;
    struct larder_disk disk;
    char *pending = NULL;
    struct stat file;

    if (process_describe(cache_process(name), &process))
        row[COMMAND] = text_cell(process.command);

    enum larder_status status = try_to_look(name, &cache);
    if (status == LARDER_OK)
        status = describe(cache, row, &file, &pending, &disk);
    bool exists = status == LARDER_OK || cache_file(name, &file);
    if (exists) {
        struct label owner = user_label(file.st_uid), group = group_label(file.st_gid);
        struct label mode = label("%04o", file.st_mode & 07777);

        row[OWNER] = text_cell(owner.text);
        row[GROUP] = text_cell(group.text);
        row[MODE] = text_cell(mode.text);
        if (status != LARDER_OK) {
            /* The file is sparse, so count its blocks rather than its length. */
            row[SIZE] = SIZE_CELL((uint64_t)MIN(file.st_blocks * 512, file.st_size));
            row[STATE] = text_cell(trouble(status));
        }
        for (size_t i = 0; i < caches->width; i++)
            shown[i] = row[chosen[i]];
        table_add(caches, shown);
    }
    free(pending);
    larder_close(cache);
    return exists;
}

/*
 * A process in a container records its pid in that namespace, which here may be another process's.
 * So show a command only if that process is seen to have the file open.
 */
static void add_process(struct table *processes, int pid, const struct stat *file)
{
    struct cell row[] = {COUNT_CELL((uint64_t)pid), NO_CELL, NO_CELL};
    struct process process;
    struct label user;

    if (process_holds(pid, file) && process_describe(pid, &process)) {
        user = user_label(process.uid);
        row[1] = text_cell(user.text);
        row[2] = text_cell(process.command);
    }
    table_add(processes, row);
}

static void add_processes(struct table *processes, const char *name)
{
    struct larder *cache;
    struct stat file;
    int32_t *pids = NULL;
    size_t capacity, count = 0;

    if (try_to_look(name, &cache) != LARDER_OK) {
        notice("%s", larder_last_error());
        return;
    }
    do {
        capacity = count + 64;
        pids = allocated(reallocarray(pids, capacity, sizeof *pids));
        must(larder_attached(cache, pids, capacity, &count));
    } while (count > capacity);

    bool named = cache_file(name, &file);
    for (size_t i = 0; i < count; i++)
        add_process(processes, pids[i], named ? &file : NULL);
    free(pids);
    larder_close(cache);
}

static void explain_troubles(const char *name)
{
    struct larder *cache;
    struct larder_info info;
    struct larder_disk disk;

    if (try_to_look(name, &cache) == LARDER_OK && larder_info(cache, &info) == LARDER_OK)
        pending_tell(&info);
    if (cache && larder_disk_info(cache, &disk) == LARDER_OK)
        disk_tell_problem(&disk);
    larder_close(cache);
}

static enum exit_status run(const struct args *args)
{
    const char *name = args->operands[0], *list = args_text(args, "output");
    struct style style = style_of(args);
    struct column columns[CHOSEN_MAX];
    size_t chosen[CHOSEN_MAX];

    if (!list)
        list = style.format == STYLE_JSON ? JSON_COLUMNS : USUAL_COLUMNS;
    size_t width = columns_choose(cache_columns, WIDTH, list, chosen);
    for (size_t i = 0; i < width; i++)
        columns[i] = cache_columns[chosen[i]];

    struct table tables[] = {{.name = "caches", .columns = columns, .width = width},
                             TABLE("processes", NULL, process_columns)};
    if (name) {
        if (!add_cache(&tables[0], chosen, name))
            larder_close(open_to_look(name)); /* Exits with the reason if it cannot be opened. */
        if (!args_text(args, "output"))
            add_processes(&tables[1], name);
    } else {
        StringList *names = cache_names();

        for (size_t i = 0; i < names->sl_cur; i++)
            add_cache(&tables[0], chosen, names->sl_str[i]);
        sl_free(names, true);
    }
    tables_print(tables, name ? 2 : 1, style);
    if (name && !args_text(args, "output") && style.format != STYLE_JSON)
        explain_troubles(name);
    table_free(&tables[0]);
    table_free(&tables[1]);
    return EXIT_DONE;
}

const struct command ls_command = {
    .name = "ls",
    .operands = "[NAME]",
    .most = 1,
    .summary = "List the caches, or one cache and the processes attached to it.",
    .details = "The state is live, idle (only the master of its workers runs), orphaned (no\n"
               "process is attached), anonymous, outdated (an older release's layout, which\n"
               "the next writer upgrades), incompatible (a newer one), damaged, denied (no\n"
               "permission) or unreadable.\n"
               "The columns are name, owner, group, mode, size, used, use, disk, items, policy,\n"
               "attached, state, link, command, pending, path, disk_path, layout, pending_size,\n"
               "pending_policy, pending_events, pending_disk_size and pending_disk. The used\n"
               "column is payload plus overhead, and disk is the size of the disk tier.\n"
               "The link of a followed cache is up, or down while it serves nothing. The command\n"
               "is an anonymous cache's program. A setting is pending if an application has\n"
               "declared it, and it cannot be applied yet. With NAME, the reason follows.",
    .flags = {{"output", "LIST", "Print only these columns, with commas between.", 'o'},
              JSON_FLAG,
              BYTES_FLAG,
              NOHEADINGS_FLAG},
    .examples = {"larder ls", "larder ls pages", "larder ls --noheadings --bytes -o name,size"},
    .run = run,
};
