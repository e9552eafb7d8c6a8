/*
 * A preforked HTTP server whose workers share one cache of rendered pages.
 *
 *   cc server.c page.c $(pkg-config --cflags --libs larder libevent)
 *   ./a.out --port 8080 --cache pages --size 8M
 *   curl http://127.0.0.1:8080/primes/7
 *
 * The cache is opened once, in main(), and used in page_for(). Nothing else is needed: no lock,
 * no call after fork(), and no repair when a worker dies.
 */
#include <arpa/inet.h>
#include <err.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <getopt.h>
#include <larder.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "page.h"

enum { WORKERS = 4, PAGE_TTL_MS = 60 * 1000, FAILED = 2 };

/* Puts a page in `html`, and gives its length. Says in `source` where it came from. */
static size_t page_for(struct larder *cache, unsigned number, char html[PAGE_BYTES_MAX],
                       const char **source)
{
    char key[32];
    size_t key_len = snprintf(key, sizeof key, "primes:%u", number), length;

    if (cache && larder_get(cache, key, key_len, html, PAGE_BYTES_MAX, &length) == LARDER_OK) {
        *source = "hit";
        return length;
    }
    *source = "miss";
    length = page_render(number, html);
    /* A cache that fails costs time, and must not cost the page. */
    if (cache && larder_set(cache, key, key_len, html, length, PAGE_TTL_MS) != LARDER_OK)
        warnx("%s", larder_last_error());
    return length;
}

static void answer(struct evhttp_request *request, void *cache)
{
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    unsigned number;
    if (!path || !page_number(path, &number)) {
        evhttp_send_error(request, HTTP_NOTFOUND, NULL);
        return;
    }
    char html[PAGE_BYTES_MAX];
    const char *source;
    size_t length = page_for(cache, number, html, &source);

    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    evhttp_add_header(headers, "Content-Type", "text/html; charset=utf-8");
    evhttp_add_header(headers, "X-Cache", source);
    evbuffer_add(evhttp_request_get_output_buffer(request), html, length);
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static pid_t start_worker(int listener, struct larder *cache)
{
    pid_t master = getpid(), worker = fork();
    if (worker < 0)
        err(FAILED, "fork");
    if (worker > 0)
        return worker;

    /* End with the master, however it ends. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != master)
        _exit(FAILED);
    struct event_base *loop = event_base_new();
    struct evhttp *http = loop ? evhttp_new(loop) : NULL;
    if (!http || evhttp_accept_socket(http, listener) != 0)
        errx(FAILED, "cannot start libevent");
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET);
    evhttp_set_max_headers_size(http, 16 << 10);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_gencb(http, answer, cache);
    event_base_dispatch(loop);
    errx(FAILED, "the event loop has ended");
}

/* Each worker has a listener on the one port, and the kernel deals the connections among them. */
static int listen_on(struct sockaddr_in *address)
{
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)address, sizeof *address) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)address, &(socklen_t){sizeof *address}) != 0)
        err(FAILED, "cannot listen on port %d; --port chooses another", ntohs(address->sin_port));
    return listener;
}

static _Noreturn void serve(uint16_t port, struct larder *cache)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listeners[WORKERS];
    pid_t workers[WORKERS];
    signal(SIGPIPE, SIG_IGN);
    for (int i = 0; i < WORKERS; i++) {
        listeners[i] = listen_on(&address);
        workers[i] = start_worker(listeners[i], cache);
    }
    printf("http://127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);

    for (;;) {
        int status;
        pid_t ended = wait(&status);
        if (ended < 0 || !WIFSIGNALED(status))
            errx(FAILED, "a worker cannot run");
        for (int i = 0; i < WORKERS; i++)
            if (workers[i] == ended)
                workers[i] = start_worker(listeners[i], cache);
    }
}

static _Noreturn void usage(void)
{
    errx(FAILED, "the options are [--port 0..65535] [--cache NAME [--size 8M]]");
}

int main(int argc, char **argv)
{
    static const struct option known[] = {{"port", required_argument, NULL, 'p'},
                                          {"cache", required_argument, NULL, 'c'},
                                          {"size", required_argument, NULL, 's'},
                                          {0}};
    struct larder_options options = {0};
    const char *name = NULL;
    unsigned long port = 0;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        char *end;
        switch (option) {
        case 'p':
            port = strtoul(optarg, &end, 10);
            if (end == optarg || *end || port > UINT16_MAX)
                usage();
            break;
        case 'c':
            name = optarg;
            break;
        case 's':
            if (larder_parse_size(optarg, &options.size) != LARDER_OK)
                errx(FAILED, "%s", larder_last_error());
            break;
        default:
            usage();
        }
    }
    if (optind < argc || (options.size && !name))
        usage();

    struct larder *cache = NULL;
    if (name && larder_open(name, &options, &cache) != LARDER_OK)
        errx(FAILED, "%s", larder_last_error());
    serve(port, cache);
}
