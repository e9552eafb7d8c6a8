/* larder(1): finds the command and runs it. */
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "cli/help.h"

static const struct command *find_command(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcasecmp((*command)->name, name) == 0)
            return *command;
    fail("there is no command '%s'; 'larder --help' lists them", name);
}

static enum exit_status run(int argc, char **argv)
{
    if (argc == 0) {
        help_overview(stderr);
        return EXIT_ERROR;
    }
    if (strcmp(argv[0], "--version") == 0 || strcmp(argv[0], "-V") == 0) {
        printf("larder %s\n", larder_version());
        return EXIT_DONE;
    }
    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0 ||
        strcmp(argv[0], "help") == 0) {
        if (argc > 1)
            help_command(find_command(argv[1]));
        else
            help_overview(stdout);
        return EXIT_DONE;
    }

    struct args args = args_parse(find_command(argv[0]), argc, argv);
    return args.command->run(&args);
}

int main(int argc, char **argv)
{
    /* A key is shown the same way from cron as from a login shell. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* `scan | head` ends quietly even where the parent ignores SIGPIPE, as systemd does. */
    signal(SIGPIPE, SIG_DFL);
    /* A file size limit is then a write error like any other. */
    signal(SIGXFSZ, SIG_IGN);

    enum exit_status status = run(argc - 1, argv + 1);
    flush_output();
    return status;
}
