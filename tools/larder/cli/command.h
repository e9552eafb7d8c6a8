/* The description of a command. It feeds the parser, --help, larder(1) and bash completion. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/fail.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { FLAGS_MAX = 16, EXAMPLES_MAX = 5 };

struct flag {
    const char *name;
    const char *value; /* A placeholder such as "SIZE", or NULL if it takes none. */
    const char *help;
    char letter;                     /* Its short form, if any. */
    void (*each)(const char *value); /* For a repeatable flag: called with each value. */
};

struct args {
    const struct command *command;
    char **operands; /* Ends in NULL. */
    int count;
    const char *values[FLAGS_MAX];
};

struct command {
    const char *name;
    const char *operands; /* As in a usage line. Completion knows NAME, SOURCE and FILE. */
    int least, most;      /* How many operands it takes. */
    const char *summary;
    const char *details; /* Lines of at most 80 columns. */
    struct flag flags[FLAGS_MAX];
    const char *examples[EXAMPLES_MAX];
    enum exit_status (*run)(const struct args *args);
};

/* Every command, in the order of --help, then NULL. */
extern const struct command *const commands[];

size_t command_flag_count(const struct command *command);

/* Parses argv, which starts at the command's name and is reused. On --help, prints it and exits. */
struct args args_parse(const struct command *command, int argc, char **argv);

/* Fails, and points to the command's usage. */
_Noreturn void args_refuse(const struct args *args, const char *problem);

/* A flag's value, "" for one that takes none, or NULL if it was not given. */
const char *args_text(const struct args *args, const char *flag);

/* A flag's value as parse() reads it, or the fallback if it was not given. */
uint64_t args_number(const struct args *args, const char *flag, uint64_t (*parse)(const char *),
                     uint64_t fallback);

#endif
