/* The cache's file and folder, and the tools of both releases. */
#ifndef UPGRADE_FILES_H
#define UPGRADE_FILES_H

#include "upgrade/contents.h"

/* The bytes of the file of the cache "test". They last as long as the test. */
struct image {
    void *bytes;
    size_t size;
};

struct image image_take(void);

/* Makes the cache "test" anew, with these bytes. */
void image_restore(struct image image);

/* Asserts that the folder has this file, and nothing else. */
void assert_untouched(struct image image);

enum tool { OLD_TOOL, OLD_TOOL_ON_NEW_LIBRARY, NEW_TOOL };

/* Runs `larder` in the caches' parent folder, and asserts its exit status. Gives all its output. */
const char *run_tool(enum tool tool, int status, const char *arguments);

#define PRINTS(output, words)                                                                      \
    do {                                                                                           \
        const char *printed = (output);                                                            \
        ck_assert_msg(strstr(printed, words), "no \"%s\" in: %s", words, printed);                 \
    } while (0)

#endif
