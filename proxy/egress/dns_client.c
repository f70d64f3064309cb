#include "proxy/egress/dns_client.h"

#include <sys/select.h>

#include <ares.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
	FIRST_TIMEOUT_MS = 1000, /* c-ares doubles it at each try */
	TRIES = 3,
	RECEIVE_BUFFER_SIZE = 1 << 20, /* all answers arrive on one socket */
};

struct dns_socket {
	struct watch watch;
	struct link link;
	struct dns_client *client;
	int fd;
};

void
dns_client_init(struct dns_client *client, struct loop *loop, const struct buffer *servers)
{
	*client = (struct dns_client){ .loop = loop, .servers = servers };
	list_init(&client->sockets);
}

void
dns_client_close(struct dns_client *client)
{
	if (client->channel != NULL)
		ares_destroy(client->channel);
	client->channel = NULL;
	timer_stop(&client->timer);
}

static void
on_socket_ready(struct watch *watch, uint32_t events)
{
	const struct dns_socket *socket = CONTAINER_OF(watch, struct dns_socket, watch);

	ares_process_fd(socket->client->channel, events != EPOLLOUT ? socket->fd : ARES_SOCKET_BAD,
	    events & EPOLLOUT ? socket->fd : ARES_SOCKET_BAD);
}

static struct dns_socket *
find_socket(const struct dns_client *client, int fd)
{
	for (struct link *at = client->sockets.next; at != &client->sockets; at = at->next)
		if (CONTAINER_OF(at, struct dns_socket, link)->fd == fd)
			return CONTAINER_OF(at, struct dns_socket, link);
	return NULL;
}

/* If a socket cannot be watched, its queries time out. */
static void
on_socket_state(void *data, ares_socket_t fd, int reads, int writes)
{
	const uint32_t events = (reads ? EPOLLIN : 0) | (writes ? EPOLLOUT : 0);
	struct dns_client *client = data;
	struct dns_socket *socket = find_socket(client, fd);

	if (socket != NULL && events != 0) {
		loop_watch(client->loop, EPOLL_CTL_MOD, fd, &socket->watch, events);
	} else if (socket != NULL) {
		loop_watch(client->loop, EPOLL_CTL_DEL, fd, NULL, 0);
		loop_forget(client->loop, &socket->watch);
		list_remove(&socket->link);
		free(socket);
	} else if (events != 0 && (socket = malloc(sizeof(*socket))) != NULL) {
		*socket = (struct dns_socket){ { on_socket_ready }, .client = client, .fd = fd };
		list_append(&client->sockets, &socket->link);
		loop_watch(client->loop, EPOLL_CTL_ADD, fd, &socket->watch, events);
	}
}

static int
use_servers(const struct dns_client *client)
{
	struct buffer list = { 0 };

	for (size_t i = 0; i < BUFFER_COUNT(client->servers, struct destination); i++) {
		const struct destination *server =
		    &BUFFER_ITEMS(client->servers, struct destination)[i];
		buffer_add(&list, i > 0 ? SPAN(",") : SPAN(""));
		buffer_add_authority(&list, &server->host, server->port);
	}
	const char *text = buffer_string(&list);
	const int status =
	    list.failed ? ARES_ENOMEM : ares_set_servers_ports_csv(client->channel, text);
	buffer_free(&list);
	return status;
}

static int
open_channel(struct dns_client *client)
{
	/* ares_getaddrinfo ignores ARES_FLAG_NOSEARCH, hence also the empty list of domains. */
	struct ares_options options = {
		.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
		.timeout = FIRST_TIMEOUT_MS,
		.tries = TRIES,
		.socket_receive_buffer_size = RECEIVE_BUFFER_SIZE,
		.sock_state_cb = on_socket_state,
		.sock_state_cb_data = client,
	};
	int status = ares_init_options(&client->channel, &options,
	    ARES_OPT_FLAGS | ARES_OPT_DOMAINS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
		ARES_OPT_SOCK_RCVBUF | ARES_OPT_SOCK_STATE_CB);

	if (status != ARES_SUCCESS)
		client->channel = NULL;
	else if (client->servers->len > 0 && (status = use_servers(client)) != ARES_SUCCESS)
		dns_client_close(client);
	return status;
}

/* A laptop's resolvers change with its network, and c-ares reads them only once. */
static void
notice_new_resolvers(struct dns_client *client)
{
	struct stat file;

	if (client->servers->len > 0 || stat("/etc/resolv.conf", &file) != 0 ||
	    (file.st_ctim.tv_sec == client->configured.tv_sec &&
		file.st_ctim.tv_nsec == client->configured.tv_nsec))
		return;
	client->configured = file.st_ctim;
	dns_client_close(client);
}

static void
take_addresses(struct dns_question *question, const struct ares_addrinfo *answer, int family)
{
	const size_t end = question->count + DNS_ADDRESSES_PER_FAMILY;

	for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next) {
		if (node->ai_family != family || question->count == end ||
		    !address_from_socket(
			node->ai_addr, &question->addresses[question->count], NULL))
			continue;
		question->count++;
		question->ttl = MIN(question->ttl, (uint32_t)MAX(node->ai_ttl, 0));
	}
}

static void
on_result(void *data, int status, int timeouts, struct ares_addrinfo *answer)
{
	struct dns_question *question = data;

	(void)timeouts;
	if (status == ARES_SUCCESS) {
		question->ttl = UINT32_MAX;
		take_addresses(question, answer, AF_INET6);
		take_addresses(question, answer, AF_INET);
		for (const struct ares_addrinfo_cname *alias = answer->cnames; alias;
		     alias = alias->next)
			question->ttl = MIN(question->ttl, (uint32_t)MAX(alias->ttl, 0));
	}
	if (question->count == 0) {
		question->error = ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status);
		question->ttl = 0;
	}
	if (answer != NULL)
		ares_freeaddrinfo(answer);
	question->client->pending--;
	question->done(question);
}

static void
on_tick(struct timer *timer)
{
	struct dns_client *client = CONTAINER_OF(timer, struct dns_client, timer);

	ares_process_fd(client->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
	if (client->pending > 0)
		timer_start(client->loop, timer, TIMEOUT_TICK, on_tick);
}

void
dns_client_ask(struct dns_client *client, const char *name, struct dns_question *question)
{
	/* Sorting would open a socket for each address. */
	const struct ares_addrinfo_hints hints = { .ai_flags = ARES_AI_NOSORT,
		.ai_socktype = SOCK_STREAM };

	notice_new_resolvers(client);
	question->client = client;
	client->pending++;
	const int status = client->channel != NULL ? ARES_SUCCESS : open_channel(client);
	if (status != ARES_SUCCESS) {
		on_result(question, status, 0, NULL);
		return;
	}
	ares_getaddrinfo(client->channel, name, NULL, &hints, on_result, question);
	if (client->pending > 0 && !timer_is_running(&client->timer))
		timer_start(client->loop, &client->timer, TIMEOUT_TICK, on_tick);
}
