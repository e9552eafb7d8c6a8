/* The server's own part of INFO and CONFIG. These may run on a thread that is aside. */
#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/clock.h"
#include "serve/notifications.h"
#include "verbs/config.h"
#include "verbs/info.h"
#include "verbs/parser.h"

static void describe_process(struct request *r)
{
    uint64_t seconds = (clock_ms(CLOCK_MONOTONIC) - server.started_ms) / 1000;

    info_number(r, "process_id", (uint64_t)getpid());
    info_number(r, "tcp_port", server.port);
    info_number(r, "uptime_in_seconds", seconds);
    info_number(r, "uptime_in_days", seconds / 86400);
}

static void describe_clients(struct request *r)
{
    info_number(r, "connected_clients", server.connected);
    info_number(r, "maxclients", server.clients_max);
    info_number(r, "blocked_clients", server.blocked);
}

static void describe_traffic(struct request *r)
{
    info_number(r, "total_connections_received", server.accepted);
    info_number(r, "total_commands_processed", server.commands);
    info_number(r, "total_net_input_bytes", server.bytes_in);
    info_number(r, "total_net_output_bytes", server.bytes_out);
    info_number(r, "rejected_connections", server.rejected);
}

static void describe_processor(struct request *r)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    reply_printf(r->reply, "used_cpu_sys:%jd.%06jd\r\nused_cpu_user:%jd.%06jd\r\n",
                 (intmax_t)usage.ru_stime.tv_sec, (intmax_t)usage.ru_stime.tv_usec,
                 (intmax_t)usage.ru_utime.tv_sec, (intmax_t)usage.ru_utime.tv_usec);
}

static void describe_verbs(struct request *r)
{
    for (size_t i = 0; verb_rows[i].verb; i++) {
        uint64_t calls = server.verbs[i].calls;
        double microseconds = (double)server.verbs[i].estimated_ns / 1000;

        if (calls)
            reply_printf(r->reply, "cmdstat_%s:calls=%" PRIu64 ",usec=%.0f,usec_per_call=%.2f\r\n",
                         verb_rows[i].verb->name, calls, microseconds,
                         microseconds / (double)calls);
    }
}

static void describe(struct request *r, const char *section)
{
    if (strcmp(section, "Server") == 0)
        describe_process(r);
    else if (strcmp(section, "Clients") == 0)
        describe_clients(r);
    else if (strcmp(section, "Memory") == 0)
        info_number(r, "mem_clients_normal", server.buffered);
    else if (strcmp(section, "Stats") == 0)
        describe_traffic(r);
    else if (strcmp(section, "CPU") == 0)
        describe_processor(r);
    else if (strcmp(section, "Commandstats") == 0)
        describe_verbs(r);
}

static void list_settings(struct request *r)
{
    config_add(r, NOTIFY_SETTING, notifications_label(server.notify).text);
    config_add(r, "unixsocket", server.socket_path ? server.socket_path : "");
    config_add(r, "port", label("%u", server.port).text);
    config_add(r, "timeout", "0");
    config_add(r, "maxclients", label("%" PRIu64, server.clients_max).text);
    config_add(r, "maxmemory-clients", label("%" PRIu64, server.buffers_max).text);
    config_add(r, "proto-max-bulk-len", label("%zu", usual_limits.word_bytes).text);
    config_add(r, "client-query-buffer-limit", label("%d", PARSER_HELD_MAX).text);
}

static bool change_setting(struct request *r, size_t n, bool apply)
{
    unsigned notify;

    if (!word_is(r, n, NOTIFY_SETTING))
        return false;

    const char *why_not = notifications_parse(word_text(r, n + 1), &notify);
    if (why_not)
        config_refuse(r, n, why_not);
    if (apply)
        server.notify = notify;
    return true;
}

void server_describe_host(void)
{
    server.host.describe = describe;
    server.host.list_settings = list_settings;
    server.host.change_setting = change_setting;
}
