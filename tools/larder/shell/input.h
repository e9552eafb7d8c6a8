/* Where the shell's lines come from. A line may be changed, and lasts until the next is read. */
#ifndef SHELL_INPUT_H
#define SHELL_INPUT_H

struct input {
    char *(*read)(struct input *input); /* Gives NULL at the end. */
    void (*close)(struct input *input);
};

/* Standard input as a file or a pipe (script.c). */
struct input *script_open(void);

/* Standard input as a terminal, with editing, completion and history (editor.c). */
struct input *editor_open(const char *cache_name);

#endif
