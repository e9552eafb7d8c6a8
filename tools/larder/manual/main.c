/* Fills in a manual page: copies standard input, with each line such as @COMMANDS@ expanded. */
#include <stdlib.h>
#include <string.h>

#include "cli/help.h"
#include "inspect/statistics.h"

static void put_text(const char *text)
{
    fputs("\\&", stdout); /* A line may then begin with a full stop. */
    for (; *text; text++) {
        if (*text == '\\')
            fputs("\\e", stdout);
        else if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '^')
            fputs("\\(ha", stdout);
        else if (*text == '\n')
            fputs("\n\\&", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void put_entry(const char *term, const char *text)
{
    puts(".TP\n.B");
    put_text(term);
    put_text(text);
}

static void put_command(const struct command *command)
{
    printf(".SS larder %s %s\n", command->name, command->operands);
    put_text(command->summary);
    put_text(command->details);
    for (size_t i = 0; i < command_flag_count(command); i++) {
        char *spelling = help_spelling(&command->flags[i]);

        put_entry(spelling, command->flags[i].help);
        free(spelling);
    }
    puts(".PP\n.RS 4\n.EX");
    for (size_t i = 0; i < EXAMPLES_MAX && command->examples[i]; i++)
        put_text(command->examples[i]);
    puts(".EE\n.RE");
}

static void put_commands(void)
{
    for (const struct command *const *command = commands; *command; command++)
        put_command(*command);
}

static void put_statistics(void)
{
    for (enum larder_stat i = 0; i < LARDER_STAT_COUNT; i++) {
        printf(".TP\n.BR %s \" (%s)\"\n", statistics[i].name,
               statistics[i].kind == STATISTIC_COUNTER ? "counter" : "gauge");
        put_text(statistics[i].help);
    }
}

static void put_policies(void)
{
    for (size_t i = 0; larder_policy_name(i); i++)
        printf(".BR %s %s\n", larder_policy_name(i), larder_policy_name(i + 1) ? "," : ".");
}

int main(void)
{
    char line[256];

    while (fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "@COMMANDS@\n") == 0)
            put_commands();
        else if (strcmp(line, "@STATISTICS@\n") == 0)
            put_statistics();
        else if (strcmp(line, "@POLICIES@\n") == 0)
            put_policies();
        else
            fputs(line, stdout);
    }
    flush_output();
    return EXIT_DONE;
}
