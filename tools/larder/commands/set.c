#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/buffer.h"
#include "cli/key.h"
#include "cli/open.h"
#include "cli/units.h"

/* Gives up once the limit is passed, since the input may never end. */
static size_t read_value(struct buffer *value, uint64_t limit)
{
    size_t length = 0;

    do {
        buffer_reserve(value, length + 1);
        length += fread(value->bytes + length, 1, value->size - length, stdin);
        if (ferror(stdin))
            fail("cannot read the value: %s", strerror(errno));
        if (length > limit)
            fail("the value is over this cache's limit of %s; a value may take a quarter of the "
                 "cache, up to %s",
                 size_label(limit).text, size_label(LARDER_VALUE_MAX).text);
    } while (!feof(stdin));
    return length;
}

static enum exit_status run(const struct args *args)
{
    struct key key = key_operand(args, 1);
    uint64_t ttl_ms = args_number(args, "ttl", parse_duration, 0);
    struct larder *cache = open_to_store(args);
    const char *value = args->operands[2];
    size_t length = strlen(value);
    struct buffer input = {0};

    if (strcmp(value, "-") == 0) {
        length = read_value(&input, info_of(cache).value_max);
        value = input.bytes;
    }
    must(larder_set(cache, key.bytes, key.length, value, length, ttl_ms));
    free(input.bytes);
    larder_close(cache);
    return EXIT_DONE;
}

const struct command set_command = {
    .name = "set",
    .operands = "NAME KEY VALUE",
    .least = 3,
    .most = 3,
    .summary = "Store a value.",
    .details = "A VALUE of - is read from standard input.",
    .flags = {{"ttl", "TIME", "Expire after this long, such as 30s or 1h30m."},
              ESCAPED_FLAG,
              USER_FLAG,
              OWNER_FLAG},
    .examples = {"larder set pages greeting hello --ttl 30s", "date | larder set pages today -"},
    .run = run,
};
