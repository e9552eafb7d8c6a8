/* --help. Bash completion reads these texts, so their layout is an interface. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

void help_overview(FILE *out);
void help_command(const struct command *command);

/* A flag as it is typed, such as "-o, --output LIST". The caller frees it. */
char *help_spelling(const struct flag *flag);

#endif
