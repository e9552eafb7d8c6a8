/* Where the shell's commands come from. */
#ifndef SHELL_INPUT_H
#define SHELL_INPUT_H

#include "verbs/words.h"

/* A line, which may be changed, or else words that came in RESP. It lasts until the next is read.
 */
struct entry {
    char *line;
    struct words words;
};

struct input {
    bool (*read)(struct input *input, struct entry *entry); /* Gives false at the end. */
    void (*close)(struct input *input);
};

/* Standard input as a file or a pipe (stream.c). */
struct input *stream_open(void);

/* Standard input as a terminal, with editing, completion and history (editor.c). */
struct input *editor_open(const char *cache_name);

#endif
