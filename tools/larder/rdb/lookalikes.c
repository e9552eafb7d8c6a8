#include "rdb/lookalikes.h"

#include <string.h>

#include "cli/command.h"

/* clang-format off */
#define START(bytes) bytes, sizeof(bytes) - 1
#define PACKED(program, unpack) \
    "is compressed with " program "; unpack it first, or pipe in what '" unpack "' gives"
/* clang-format on */

#define COMMANDS                                                                                   \
    "is an append-only file of commands, with no snapshot in it; 'larder shell NAME < FILE' runs " \
    "them"
#define TEXT                                                                                       \
    "is not a dump or a Redis snapshot: it has been saved as Unicode text, as PowerShell's > "     \
    "does; copy it again as bytes"

static const struct {
    const char *start;
    size_t length;
    const char *message;
} lookalikes[] = {
    {START("\x1f\x8b"), PACKED("gzip", "gzip -dc")},
    {START("\x28\xb5\x2f\xfd"), PACKED("Zstandard", "zstd -dc")},
    {START("\3757zXZ"), PACKED("xz", "xz -dc")},
    {START("BZh"), PACKED("bzip2", "bzip2 -dc")},
    {START("\x04\x22\x4d\x18"), PACKED("LZ4", "lz4 -dc")},
    {START("PK\3\4"), PACKED("zip", "unzip -p")},
    {START("*"), COMMANDS},
    {START("#TS:"), COMMANDS},
    {START("file "), "is the manifest of an append-only file; name the .base.rdb file beside it"},
    {START("\xff\xfe"), TEXT},
    {START("\xfe\xff"), TEXT},
    {START("\xef\xbb\xbf"), TEXT},
};

const char *lookalike(const void *start, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (length >= lookalikes[i].length &&
            memcmp(start, lookalikes[i].start, lookalikes[i].length) == 0)
            return lookalikes[i].message;
    return NULL;
}
