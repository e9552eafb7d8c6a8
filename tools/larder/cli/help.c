#include "cli/help.h"

#include <stdlib.h>

void help_overview(FILE *out)
{
    fputs("Usage: larder COMMAND [ARGUMENTS] [OPTIONS]\n\n"
          "Creates, inspects and changes caches in shared memory.\n\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);

    fputs("\nPolicies:\n", out);
    for (size_t i = 0; larder_policy_name(i); i++)
        fprintf(out, "%s  %s", i && i % 5 == 0 ? "\n" : "", larder_policy_name(i));

    fputs("\n\nExamples:\n"
          "  larder create pages --size 32M\n"
          "  larder set pages greeting hello --ttl 30s\n"
          "  larder stat pages 1\n\n"
          "A cache's NAME is a word, a path with a slash, or pid:1234 for an anonymous one.\n"
          "The exit status is 0 when done, 1 for a miss or a failed check, 2 for an error.\n"
          "See also 'larder COMMAND --help', 'larder --version' and larder(1).\n",
          out);
}

char *help_spelling(const struct flag *flag)
{
    const char letter[] = {'-', flag->letter, ',', ' ', '\0'};

    return formatted("%s--%s%s%s", flag->letter ? letter : "", flag->name, flag->value ? " " : "",
                     flag->value ? flag->value : "");
}

void help_command(const struct command *command)
{
    size_t flags = command_flag_count(command);

    printf("Usage: larder %s %s%s\n\n%s\n%s\n", command->name, command->operands,
           flags ? " [OPTIONS]" : "", command->summary, command->details);
    if (flags)
        puts("\nOptions:");
    for (size_t i = 0; i < flags; i++) {
        char *spelling = help_spelling(&command->flags[i]);

        printf("  %-22s %s\n", spelling, command->flags[i].help);
        free(spelling);
    }
    puts("\nExamples:");
    for (size_t i = 0; i < EXAMPLES_MAX && command->examples[i]; i++)
        printf("  %s\n", command->examples[i]);
}
