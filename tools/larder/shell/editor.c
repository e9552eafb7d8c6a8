#include <errno.h>
#include <fcntl.h>
#include <histedit.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/fail.h"
#include "output/escape.h"
#include "shell/input.h"
#include "verbs/verbs.h"

enum { HISTORY_LINES = 1000 };

struct editor {
    struct input input;
    EditLine *libedit;
    History *history;
    char *history_path; /* NULL if history is not kept. */
    char *prompt, *line;
};

static char *find_history(void)
{
    const char *chosen = getenv("LARDER_HISTFILE"), *home = getenv("HOME");

    if (chosen)
        return *chosen ? formatted("%s", chosen) : NULL;
    return home && *home ? formatted("%s/.larder_history", home) : NULL;
}

/* History holds keys and values, so it goes only to a plain file of ours that no one else reads. */
static void save_history(struct editor *editor)
{
    int fd = open(editor->history_path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0600);
    struct stat file;

    if (fd < 0)
        return;
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || file.st_uid != geteuid() ||
        fchmod(fd, 0600) != 0 || ftruncate(fd, 0) != 0) {
        close(fd);
        return;
    }

    FILE *out = allocated(fdopen(fd, "w"));
    history(editor->history, &(HistEvent){0}, H_SAVE_FP, out);
    fclose(out);
}

static void remember(struct editor *editor)
{
    if (!editor->line[strspn(editor->line, " \t")])
        return;
    history(editor->history, &(HistEvent){0}, H_ENTER, editor->line);
    if (editor->history_path)
        save_history(editor);
}

/*
 * Finds the verbs that start with `typed`, and prints them unless out is NULL. Gives their number
 * and their common prefix.
 */
static size_t find_verbs(const char *typed, size_t length, struct label *common, FILE *out)
{
    size_t count = 0;

    for (const struct verb_row *row = verb_rows; row->verb; row++) {
        struct label name = label("%s ", verb_label(row->verb).text);
        size_t same = 0;

        if (strncasecmp(name.text, typed, length) != 0)
            continue;
        if (out)
            fprintf(out, "%s%s\n", name.text, row->verb->usage);
        if (!count++)
            *common = name;
        while (name.text[same] && name.text[same] == common->text[same])
            same++;
        common->text[same] = '\0';
    }
    return count;
}

/* Tab completes as much of a verb as is unambiguous. If that adds nothing, it lists the choices. */
static unsigned char complete(EditLine *libedit, int key)
{
    const LineInfo *line = el_line(libedit);
    size_t length = (size_t)(line->cursor - line->buffer);
    struct label common;

    (void)key;
    if (!length || !find_verbs(line->buffer, length, &common, NULL))
        return CC_ERROR;
    if (strlen(common.text) > length) {
        el_deletestr(libedit, (int)length);
        el_insertstr(libedit, common.text);
        return CC_REFRESH;
    }
    fputc('\n', stderr);
    find_verbs(line->buffer, length, &common, stderr);
    return CC_REDISPLAY;
}

static char *prompt(EditLine *libedit)
{
    struct editor *editor = NULL;

    el_get(libedit, EL_CLIENTDATA, &editor);
    return editor->prompt;
}

static void interrupt(int number)
{
    (void)number;
}

/* Ctrl-C drops the line being typed. While a command runs, it ends the shell. */
static bool read_line(struct input *input, struct entry *entry)
{
    struct editor *editor = (struct editor *)input;
    struct sigaction usual;
    const char *typed;
    int length;

    flush_output();
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, &usual);
    while (!(typed = el_gets(editor->libedit, &length))) {
        bool interrupted = length < 0 && errno == EINTR;

        fputc('\n', stderr);
        if (!interrupted)
            break;
    }
    sigaction(SIGINT, &usual, NULL);
    if (!typed)
        return false;

    free(editor->line);
    editor->line = allocated(strndup(typed, strcspn(typed, "\n")));
    remember(editor);
    *entry = (struct entry){editor->line};
    return true;
}

static void close_editor(struct input *input)
{
    struct editor *editor = (struct editor *)input;

    el_end(editor->libedit);
    history_end(editor->history);
    free(editor->history_path);
    free(editor->prompt);
    free(editor->line);
    free(editor);
}

static void bind_keys(EditLine *libedit)
{
    el_set(libedit, EL_EDITOR, "emacs");
    /* The wide form, because el_set() leaks its strings here. */
    el_wset(libedit, EL_ADDFN, L"complete", L"Complete a command", complete);
    el_set(libedit, EL_BIND, "^I", "complete", NULL);
    el_set(libedit, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(libedit, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(libedit, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    el_source(libedit, NULL);
}

struct input *editor_open(const char *cache_name)
{
    struct editor *editor = allocated(malloc(sizeof *editor));
    char *name = escaped(cache_name, strlen(cache_name));

    /* The prompt goes to standard error, so that replies can be redirected. */
    *editor = (struct editor){.input = {read_line, close_editor},
                              .libedit = allocated(el_init("larder", stdin, stderr, stderr)),
                              .history = allocated(history_init()),
                              .history_path = find_history(),
                              .prompt = formatted("%s> ", name)};
    free(name);

    history(editor->history, &(HistEvent){0}, H_SETSIZE, HISTORY_LINES);
    history(editor->history, &(HistEvent){0}, H_SETUNIQUE, 1);
    if (editor->history_path)
        history(editor->history, &(HistEvent){0}, H_LOAD, editor->history_path);
    el_set(editor->libedit, EL_CLIENTDATA, editor);
    el_set(editor->libedit, EL_HIST, history, editor->history);
    el_set(editor->libedit, EL_PROMPT, prompt);
    el_set(editor->libedit, EL_SIGNAL, 1);
    bind_keys(editor->libedit);
    return &editor->input;
}
