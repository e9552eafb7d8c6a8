/* How long a new process takes to open a large cache by name and read its first key. */
#include <stdlib.h>
#include <unistd.h>

#include "harness/process.h"
#include "harness/report.h"
#include "harness/sandbox.h"
#include "sections.h"

enum { ATTACHES = 51 };

static double time_attach(const char *path)
{
    struct larder *cache;
    char value[8];
    uint64_t began = now_ns();
    must(larder_open(path, NULL, &cache));
    must(larder_get(cache, "key", 3, value, sizeof value, NULL));
    return (double)(now_ns() - began);
}

void bench_attach(void)
{
    if (!memory_available(options.large)) {
        report_note("Not measured: too little memory. A smaller --large would do.");
        return;
    }
    char *path = scratch_path("cache");
    struct larder *cache;
    enum larder_status status =
        larder_open(path, &(struct larder_options){.size = options.large}, &cache);
    if (status == LARDER_NO_MEMORY) {
        report_note("Not measured: %s", larder_last_error());
        return;
    }
    must(status);
    must(larder_set(cache, "key", 3, "value", 5, 0));
    larder_close(cache);

    double *ns = allocate_shared(ATTACHES, sizeof *ns);
    for (size_t i = 0; i < ATTACHES; i++) {
        pid_t child = child_fork();
        if (child == 0) {
            ns[i] = time_attach(path);
            _exit(0);
        }
        child_wait(child);
    }
    double median = percentile(ns, ATTACHES, 0.5);
    report("Open and first get", median / 1e6, "ms", AT_MOST(1),
           "%s cache; median %.0f ns, slowest of %d %.0f ns", size_text(options.large).text, median,
           ATTACHES, percentile(ns, ATTACHES, 1));
    free(path);
}
