#include "upgrade/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct image image_take(void)
{
    int fd = open(cache_path("test"), O_RDONLY);
    struct stat file;

    REQUIRE(fstat(fd, &file) == 0);

    size_t size = (size_t)file.st_size;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(bytes != MAP_FAILED && read(fd, bytes, size) == file.st_size);
    close(fd);
    return (struct image){bytes, size};
}

void image_restore(struct image image)
{
    unlink(cache_path("test"));

    int fd = open(cache_path("test"), O_WRONLY | O_CREAT | O_EXCL, 0600);
    REQUIRE(write(fd, image.bytes, image.size) == (ssize_t)image.size);
    close(fd);
}

void assert_untouched(struct image image)
{
    struct image now = image_take();

    REQUIRE(now.size == image.size && memcmp(now.bytes, image.bytes, image.size) == 0);
    ck_assert_uint_eq(files_in_folder(), 1);
    munmap(now.bytes, now.size);
}

const char *run_tool(enum tool tool, int status, const char *arguments)
{
    static const char *const programs[] = {
        [OLD_TOOL] = "LD_LIBRARY_PATH=$OLD_RELEASE/build/lib \"$OLD_RELEASE/build/bin/larder\"",
        [OLD_TOOL_ON_NEW_LIBRARY] =
            "LD_LIBRARY_PATH=$NEW_RELEASE/lib \"$OLD_RELEASE/build/bin/larder\"",
        [NEW_TOOL] = "\"$NEW_RELEASE/bin/larder\"",
    };
    static char output[16384];
    char command[512];

    old_release();
    snprintf(command, sizeof command, "cd \"$LARDER_DIR/..\" && LD_BIND_NOW=1 %s %s 2>&1",
             programs[tool], arguments);

    FILE *pipe = popen(command, "r");
    REQUIRE(pipe);
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';

    int outcome = pclose(pipe);
    ck_assert_msg(WIFEXITED(outcome) && WEXITSTATUS(outcome) == status,
                  "larder %s ended with %#x: %.500s", arguments, outcome, output);
    return output;
}
