#include <stdlib.h>
#include <unistd.h>

#include "cli/buffer.h"
#include "cli/key.h"
#include "cli/open.h"
#include "output/escape.h"
#include "output/php.h"

static void print_bytes(const char *bytes, size_t length)
{
    if (isatty(STDOUT_FILENO)) {
        escape_print(stdout, bytes, length);
        putchar('\n');
    } else {
        fwrite(bytes, 1, length, stdout);
    }
}

static enum exit_status run(const struct args *args)
{
    struct key key = key_operand(args, 1);
    struct larder *cache = open_to_read(args);
    struct buffer value = {0};
    struct larder_item item = {0};
    bool hit = found(buffer_read(&value, cache, key.bytes, key.length, LARDER_AS_PEEK, &item));

    if (!hit)
        key_explain_miss(args, cache, key);
    else if (args_text(args, "raw") || !php_print(stdout, item.flags, value.bytes, item.length))
        print_bytes(value.bytes, item.length);
    free(value.bytes);
    larder_close(cache);
    return hit ? EXIT_DONE : EXIT_MISS;
}

const struct command get_command = {
    .name = "get",
    .operands = "NAME KEY",
    .least = 2,
    .most = 2,
    .summary = "Print a key's value.",
    .details = "A pipe or a file gets exactly its bytes, and a terminal gets them escaped.\n"
               "PHP's arrays, objects, floats, booleans and null are shown as PHP writes them.\n"
               "It counts as neither a hit nor a miss. Exits with 1 if the key is absent.",
    .flags = {{"raw", NULL, "Print PHP's values as they are stored."},
              ESCAPED_FLAG,
              USER_FLAG,
              OWNER_FLAG},
    .examples = {"larder get pages greeting", "larder get pages greeting > greeting.txt"},
    .run = run,
};
