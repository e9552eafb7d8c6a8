#include "inspect/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/units.h"

/* As proc(5) numbers the fields of /proc/PID/stat. */
enum { FIELD_COMMAND = 2, FIELD_PARENT = 4, FIELD_STARTED = 22 };

/* The command is in parentheses, and may itself hold spaces, parentheses and newlines. */
static bool read_stat(int pid, struct process *process)
{
    FILE *file = fopen(label("/proc/%d/stat", pid).text, "re");
    char text[1024];

    if (!file)
        return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);

    char *open = strchr(text, '('), *rest = strrchr(text, ')');
    if (!open || !rest)
        return false;
    snprintf(process->command, sizeof process->command, "%.*s", (int)(rest - open - 1), open + 1);
    for (int field = FIELD_COMMAND; rest && field <= FIELD_STARTED; field++) {
        const char *word = strsep(&rest, " ");

        if (field == FIELD_PARENT)
            process->parent = (int)strtol(word, NULL, 10);
        if (field == FIELD_STARTED)
            process->started = strtoull(word, NULL, 10);
    }
    return true;
}

/* NSpid has an id for each nested PID namespace, the innermost last. */
static int read_own_id(int pid)
{
    FILE *file = fopen(label("/proc/%d/status", pid).text, "re");
    char line[512];

    if (!file)
        return pid;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "NSpid:\t", strlen("NSpid:\t")) == 0)
            pid = (int)strtol(strrchr(line, '\t'), NULL, 10);
    fclose(file);
    return pid;
}

bool process_describe(int pid, struct process *process)
{
    struct stat folder;

    *process = (struct process){0};
    if (stat(label("/proc/%d", pid).text, &folder) != 0 || !read_stat(pid, process))
        return false;
    process->uid = folder.st_uid;
    process->own_id = read_own_id(pid);
    return true;
}
