/*
 * Tests register themselves, one Check case per source file. Each runs in a process of its own,
 * with LARDER_DIR naming an empty folder that is removed afterwards.
 */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include <check.h>
#include <larder.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

void harness_add(const TTest *test, int loops);

/* Runs the body with _i from 0 to loops - 1. */
#define TEST_EACH(name, loops)                                                                     \
    static void name(int _i);                                                                      \
    __attribute__((constructor)) static void add_##name(void)                                      \
    {                                                                                              \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        harness_add(&test, (int)(loops));                                                          \
    }                                                                                              \
    static void name(__attribute__((unused)) int _i)

#define TEST(name) TEST_EACH(name, 1)

/*
 * Ends the test as skipped unless the machine meets the condition. With CI=true it fails instead.
 * Use it in the test's own process, not in a worker.
 */
#define NEEDS(condition) ((condition) ? (void)0 : harness_skip(#condition))

_Noreturn void harness_skip(const char *condition);

/* These cost nothing when they pass, unlike Check's assertions, which write to a file each time. */
#define REQUIRE(condition) ((condition) ? (void)0 : (void)ck_abort_msg("%s is false", #condition))

#define EXPECT(status, call) harness_expect(status, call, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(LARDER_OK, call)

void harness_expect(enum larder_status wanted, enum larder_status got, const char *call,
                    const char *file, int line);

/* Asserts that the last error's message has these words. */
#define SAYS(words)                                                                                \
    ck_assert_msg(strstr(larder_last_error(), words), "no \"%s\" in: %s", words,                   \
                  larder_last_error())

/* A path in a second folder of the test's, which is on a disk. It lasts until the next call. */
const char *disk_path(const char *name);

/* Ends a test that has lost its /proc or its PID namespace, which the leak checker needs. */
_Noreturn void harness_pass_now(void);

#endif
