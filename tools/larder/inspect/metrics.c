#include "inspect/metrics.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/open.h"
#include "cli/units.h"
#include "inspect/caches.h"
#include "inspect/pending.h"
#include "inspect/process.h"
#include "output/escape.h"
#include "output/prometheus.h"

#define FPM_TITLE "php-fpm: master process ("

/* The configuration file in an FPM master's title, or "". Any other command line may hold a secret.
 */
static const char *fpm_configuration(int pid, char title[PATH_MAX])
{
    FILE *file = fopen(label("/proc/%d/cmdline", pid).text, "re");

    title[file ? fread(title, 1, PATH_MAX - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    if (strncmp(title, FPM_TITLE, strlen(FPM_TITLE)) != 0)
        return "";
    title[strcspn(title, ")")] = '\0';
    return title + strlen(FPM_TITLE);
}

/* An anonymous cache's name has a process id, so it is labelled by what that process is. */
static char *label_for(const char *name)
{
    struct process process;
    char title[PATH_MAX];

    if (!process_describe(cache_process(name), &process))
        return escaped(name, strlen(name));

    const char *configuration = fpm_configuration(cache_process(name), title);
    char *bytes =
        formatted("anonymous:%s%s%s", process.command, *configuration ? ":" : "", configuration);
    char *text = escaped(bytes, strlen(bytes));
    free(bytes);
    return text;
}

static enum larder_status expose(struct larder *cache, struct exposed_cache *exposed)
{
    struct larder_info info = {0};
    size_t attached = 0;
    enum larder_status status;

    if ((status = larder_info(cache, &info)) != LARDER_OK ||
        (status = larder_stats(cache, &exposed->stats)) != LARDER_OK ||
        (status = larder_attached(cache, NULL, 0, &attached)) != LARDER_OK)
        return status;
    snprintf(exposed->policy, sizeof exposed->policy, "%s", info.policy);
    exposed->pending = pending_count(&info);
    exposed->attached = attached;
    exposed->created = info.created;
    return LARDER_OK;
}

/* One label twice would make a collector drop the whole file, so each later twin gets a number. */
static char *distinguish(char *own, const struct exposed_cache *earlier, size_t count)
{
    char *text = formatted("%s", own);

    for (size_t i = 0, number = 2; i < count;) {
        if (strcmp(earlier[i++].label, text) == 0) {
            free(text);
            text = formatted("%s#%zu", own, number++);
            i = 0;
        }
    }
    free(own);
    return text;
}

static void print_one(const char *name)
{
    struct larder *cache = open_to_look(name);
    struct exposed_cache exposed = {label_for(name)};

    must(expose(cache, &exposed));
    prometheus_print(&exposed, 1);
    free(exposed.label);
    larder_close(cache);
}

/* Skips a cache that cannot be read, so that the others' metrics are still printed. */
static void print_all(void)
{
    StringList *names = cache_names();
    struct exposed_cache *exposed = allocated(calloc(names->sl_cur + 1, sizeof *exposed));
    size_t count = 0;

    for (size_t i = 0; i < names->sl_cur; i++) {
        const char *name = names->sl_str[i];
        struct larder *cache;

        if (try_to_look(name, &cache) == LARDER_OK && expose(cache, &exposed[count]) == LARDER_OK) {
            exposed[count].label = distinguish(label_for(name), exposed, count);
            count++;
        } else {
            notice("left out '%s': %s", name, larder_last_error());
        }
        larder_close(cache);
    }
    prometheus_print(exposed, count);
    while (count)
        free(exposed[--count].label);
    free(exposed);
    sl_free(names, true);
}

void metrics_print(const char *name)
{
    if (name)
        print_one(name);
    else
        print_all();
}
