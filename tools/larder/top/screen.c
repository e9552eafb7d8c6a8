#include "top/screen.h"

#include <curses.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

static SCREEN *terminal;
static int line, column;

void screen_close(void)
{
    endwin();
    delscreen(terminal);
    before_messages(NULL);
}

void screen_open(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        fail("top needs a terminal; 'larder stat NAME 1' prints rates anywhere");
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        fail("this kind of terminal is unknown; set TERM, to xterm for example");
    before_messages(screen_close);
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, true);
    start_color();
    use_default_colors();
    init_pair(INK_BLUE, COLOR_CYAN, -1);
    init_pair(INK_GREEN, COLOR_GREEN, -1);
    init_pair(INK_YELLOW, COLOR_YELLOW, -1);
}

void screen_begin(void)
{
    erase();
    line = column = 0;
}

void screen_show(const char *footer)
{
    attrset(A_DIM);
    mvaddnstr(LINES - 1, 0, footer, COLS - 1);
    refresh();
}

static bool has_hung_up(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};

    return poll(&input, 1, 0) > 0;
}

enum press screen_wait(uint64_t ms)
{
    timeout((int)MIN(ms, INT_MAX));
    switch (getch()) {
    case ERR: /* With SIGHUP ignored, a closed terminal keeps returning this at once. */
        return has_hung_up() ? PRESS_QUIT : PRESS_NONE;
    case 'q':
    case 'Q':
        return PRESS_QUIT;
    case 'k':
    case KEY_UP:
        return PRESS_UP;
    case 'j':
    case KEY_DOWN:
        return PRESS_DOWN;
    default:
        return PRESS_OTHER;
    }
}

int screen_columns_left(void)
{
    return COLS - column;
}

int screen_lines_left(void)
{
    return MAX(0, LINES - 1 - line);
}

static int attributes(enum ink ink)
{
    static const attr_t plain[] = {
        [INK_BOLD] = A_BOLD, [INK_FAINT] = A_DIM, [INK_HEADING] = A_REVERSE};

    return (int)(ink < COUNT_OF(plain) ? plain[ink] : COLOR_PAIR(ink));
}

void screen_print(enum ink ink, const char *format, ...)
{
    char text[1024];
    va_list values;
    wchar_t c;

    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    if (screen_lines_left() == 0 || move(line, column) == ERR)
        return;
    attrset(attributes(ink));

    const char *at = text;
    for (int step; (step = mbtowc(&c, at, MB_CUR_MAX)) > 0; at += step) {
        column += MAX(0, wcwidth(c));
        if (column > COLS)
            break;
        addnstr(at, step);
    }
    column = MIN(column, COLS);
}

void screen_cell(enum ink ink, int width, struct cell cell)
{
    char *text = cell_text(cell, false);

    screen_print(ink, "%*s", width, text);
    free(text);
}

void screen_newline(void)
{
    line++;
    column = 0;
}

void screen_table(const struct table *table, size_t marked)
{
    char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    table_print_text(table, (struct style){0}, out);
    fclose(out);

    char *rest = allocated(text);
    for (size_t row = table->title ? 0 : 1; rest && *rest; row++) {
        const char *printed = strsep(&rest, "\n");
        bool bold = row == 0 || (row > 1 && row - 2 == marked);

        screen_print(row == 1 ? INK_HEADING : bold ? INK_BOLD : INK_PLAIN, "%s", printed);
        if (row == 1)
            screen_print(INK_HEADING, "%*s", screen_columns_left(), "");
        screen_newline();
    }
    free(text);
}
