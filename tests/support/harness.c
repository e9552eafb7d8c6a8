#include "support/harness.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIMEOUT_S 180 /* Only a hang should reach it, even on a loaded machine. */

static Suite *suite;
static SRunner *runner;
static int *skipped; /* Shared with the tests' processes, which run one at a time. */
static char root[] = "/dev/shm/larder-test.XXXXXX";
static char disk_root[] = "/var/tmp/larder-test.XXXXXX"; /* Made when it is first needed. */

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *at)
{
    (void)file, (void)type;
    return at->level > 0 ? remove(path) : 0;
}

static void empty_root(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    nftw(disk_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    remove(disk_root);
}

const char *disk_path(const char *name)
{
    static char path[PATH_MAX];

    if (mkdir(disk_root, 0) == 0)
        REQUIRE(chmod(disk_root, 01777) == 0);
    snprintf(path, sizeof path, "%s/%s", disk_root, name);
    return path;
}

/* Like /dev/shm, it is open to all users. Removes what a failed test left first. */
static void enter_folder(void)
{
    char folder[sizeof root + 8];

    empty_root();
    snprintf(folder, sizeof folder, "%s/shm", root);
    ck_assert(mkdir(folder, 0) == 0 && chmod(folder, 01777) == 0);
    ck_assert(setenv("LARDER_DIR", folder, 1) == 0);
}

void harness_add(const TTest *test, int loops)
{
    static const char *file;
    static TCase *tcase;

    if (!suite)
        suite = suite_create(program_invocation_short_name);
    if (!file || strcmp(file, test->file) != 0) {
        char *name = NULL;
        const char *slash = strrchr(file = test->file, '/'), *base = slash ? slash + 1 : file;

        if (asprintf(&name, "%.*s", (int)strcspn(base, "."), base) < 0)
            err(2, "asprintf");
        tcase = tcase_create(name); /* Check keeps this pointer. */
        tcase_set_timeout(tcase, TIMEOUT_S);
        tcase_add_checked_fixture(tcase, enter_folder, NULL);
        suite_add_tcase(suite, tcase);
    }
    tcase_add_loop_test(tcase, test, 0, loops);
}

void harness_expect(enum larder_status wanted, enum larder_status got, const char *call,
                    const char *file, int line)
{
    if (got != wanted)
        ck_abort_msg("%s:%d: %s gave \"%s\", not \"%s\". Last error: %s", file, line, call,
                     larder_status_name(got), larder_status_name(wanted), larder_last_error());
}

/* Check cannot skip a test: it sees a pass, which report() takes off the count. */
void harness_skip(const char *condition)
{
    const char *ci = getenv("CI");

    if (ci && strcmp(ci, "true") == 0)
        ck_abort_msg("CI may skip no test, and this one needs %s", condition);
    dprintf(STDOUT_FILENO, "SKIPPED %s: needs %s\n", tcase_name(), condition);
    ++*skipped;
    _exit(EXIT_SUCCESS);
}

void harness_pass_now(void)
{
    _exit(EXIT_SUCCESS);
}

static bool report(void)
{
    int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);

    if (failed || getenv("CK_VERBOSITY"))
        srunner_print(runner, CK_ENV);
    printf("%s: %d passed, %d skipped, %d failed\n", program_invocation_short_name,
           run - failed - *skipped, *skipped, failed);
    if (!run)
        warnx("no test ran; CK_RUN_CASE takes the name of a test file, without its .c");
    return run > 0 && failed == 0;
}

int main(void)
{
    skipped =
        mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skipped == MAP_FAILED)
        err(2, "mmap");
    if (!mkdtemp(root) || chmod(root, 0755))
        err(2, "%s", root);
    memcpy(strrchr(disk_root, '.'), strrchr(root, '.'), sizeof ".XXXXXX");

    runner = srunner_create(suite);
    srunner_run_all(runner, CK_SILENT);
    empty_root();
    remove(root);
    return report() ? EXIT_SUCCESS : EXIT_FAILURE;
}
