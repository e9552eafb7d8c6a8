#include "cli/command.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/help.h"

/* getopt_long() reports flag n as its letter, or as this plus n. */
enum { UNLETTERED = 256 };

size_t command_flag_count(const struct command *command)
{
    size_t count = 0;

    while (count < FLAGS_MAX && command->flags[count].name)
        count++;
    return count;
}

void args_refuse(const struct args *args, const char *problem)
{
    const struct command *command = args->command;

    fail("%s; the usage is 'larder %s %s', and 'larder %s --help' tells more", problem,
         command->name, command->operands, command->name);
}

/* Neither "-" nor a negative number is an option. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

static void take_option(struct args *args, int argc, char **argv)
{
    struct option options[FLAGS_MAX + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * FLAGS_MAX + 4] = "+:h", *end = strchr(letters, '\0');
    size_t count = command_flag_count(args->command);

    for (size_t i = 0; i < count; i++) {
        const struct flag *flag = &args->command->flags[i];

        options[i + 1] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                         NULL, flag->letter ? flag->letter : UNLETTERED + (int)i};
        if (flag->letter)
            end += sprintf(end, "%c%s", flag->letter, flag->value ? ":" : "");
    }

    const char *word = argv[optind];
    int code = getopt_long(argc, argv, letters, options, NULL);
    if (code == 'h') {
        help_command(args->command);
        flush_output();
        exit(EXIT_DONE);
    }
    for (size_t i = 0; i < count; i++) {
        if (options[i + 1].val == code) {
            args->values[i] = optarg ? optarg : "";
            if (args->command->flags[i].each)
                args->command->flags[i].each(args->values[i]);
            return;
        }
    }

    /* Do not echo what follows an equals sign: it may be a password. */
    char problem[160];
    snprintf(problem, sizeof problem,
             code == ':' ? "%.*s needs a value"
                         : "there is no option %.*s (put -- before a word that is not one)",
             (int)MIN(strcspn(word, "="), 60), word);
    args_refuse(args, problem);
}

struct args args_parse(const struct command *command, int argc, char **argv)
{
    struct args args = {.command = command, .operands = argv};
    bool options_ended = false;

    while (optind < argc) {
        if (options_ended || !is_option(argv[optind])) {
            args.operands[args.count++] = argv[optind++];
        } else if (strcmp(argv[optind], "--") == 0) {
            options_ended = true;
            optind++;
        } else {
            take_option(&args, argc, argv);
        }
    }
    args.operands[args.count] = NULL;
    if (args.count < command->least)
        args_refuse(&args, "too few arguments");
    if (args.count > command->most)
        args_refuse(&args, "too many arguments");
    return args;
}

const char *args_text(const struct args *args, const char *flag)
{
    for (size_t i = 0; i < command_flag_count(args->command); i++)
        if (strcmp(args->command->flags[i].name, flag) == 0)
            return args->values[i];
    return NULL;
}

uint64_t args_number(const struct args *args, const char *flag, uint64_t (*parse)(const char *),
                     uint64_t fallback)
{
    const char *text = args_text(args, flag);

    return text ? parse(text) : fallback;
}
