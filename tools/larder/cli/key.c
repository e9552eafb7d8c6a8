#include "cli/key.h"

#define LIBBSD_NETBSD_VIS /* The header warns unless one of its two dialects is chosen. */
#include <bsd/vis.h>
#include <string.h>

struct key key_operand(const struct args *args, int position)
{
    char *text = args->operands[position];

    if (!args_text(args, "escaped"))
        return (struct key){text, strlen(text)};
    int length = strunvis(text, text);
    if (length < 0)
        fail("the key has a bad escape; write a byte in hex as scan does, and double a backslash");
    return (struct key){text, (size_t)length};
}
