/* The table of commands. A row X(name) is the name_command that commands/name.c defines. */
#include "cli/command.h"

#define COMMANDS(X)                                                                                \
    X(create)                                                                                      \
    X(ls)                                                                                          \
    X(rm)                                                                                          \
    X(clear)                                                                                       \
    X(check)                                                                                       \
    X(config)                                                                                      \
    X(apply)                                                                                       \
    X(maintain)                                                                                    \
    X(stat)                                                                                        \
    X(top)                                                                                         \
    X(get)                                                                                         \
    X(set)                                                                                         \
    X(del)                                                                                         \
    X(incr)                                                                                        \
    X(shell)                                                                                       \
    X(serve)                                                                                       \
    X(scan)                                                                                        \
    X(bigkeys)                                                                                     \
    X(hotkeys)                                                                                     \
    X(advise)                                                                                      \
    X(report)                                                                                      \
    X(events)                                                                                      \
    X(dump)                                                                                        \
    X(restore)                                                                                     \
    X(follow)                                                                                      \
    X(unfollow)

#define AS_DECLARATION(name) extern const struct command name##_command;
COMMANDS(AS_DECLARATION)

#define AS_ROW(name) &name##_command,
const struct command *const commands[] = {COMMANDS(AS_ROW) NULL};
