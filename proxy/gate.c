#include "proxy/gate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proxy/entrance/synthetic.h"
#include "proxy/notices.h"

struct pass {
	struct worker *worker;
	struct destination to;
	struct verdict verdict;
	enum via via;
	uint64_t id; /* 0 until an event needs one */
	uint64_t start_time;
	const char *error;
	struct stream *origin;
	struct traffic traffic;
	struct timer lasting;
};

static const struct policy *
policy_of(const struct worker *worker)
{
	return worker->server->settings->policy;
}

static uint64_t
next_event_id(struct server *server)
{
	return atomic_fetch_add_explicit(&server->last_event_id, 1, memory_order_relaxed) + 1;
}

static void
log_verdict(struct worker *worker, enum via via, const struct destination *to,
    const struct verdict *verdict)
{
	if (event_log_is_on(&worker->server->log))
		event_batch_add(&worker->events,
		    &(struct event){ next_event_id(worker->server), via, to->host.text, to->port,
			.verdict = verdict });
}

static void
log_pass(struct pass *pass, bool has_ended)
{
	struct worker *worker = pass->worker;

	if (!event_log_is_on(&worker->server->log))
		return;
	if (pass->id == 0)
		pass->id = next_event_id(worker->server);
	event_batch_add(&worker->events,
	    &(struct event){ pass->id, pass->via, pass->to.host.text, pass->to.port, &pass->verdict,
		pass->error, has_ended ? &pass->traffic : NULL,
		worker->loop.now - pass->start_time });
}

static void
set_refusal(struct failure *failure, const struct destination *to, const struct verdict *verdict)
{
	*failure = (struct failure){ .kind = FAILURE_REFUSED, .to = *to, .verdict = *verdict };
}

static void
refuse(struct worker *worker, enum via via, const struct destination *to,
    const struct verdict *verdict, struct failure *failure)
{
	set_refusal(failure, to, verdict);
	log_verdict(worker, via, to, verdict);
	notices_add(worker->server->notices, failure);
}

/* Refuses a malformed host, which is then shown as far as it fits. */
static bool
parse_host(struct worker *worker, enum via via, struct span text, struct destination *to,
    struct failure *failure)
{
	struct buffer printable = { 0 };

	if (host_parse(text, &to->host))
		return true;
	buffer_add_printable(&printable, (struct span){ text.data, MIN(text.len, HOST_MAX) });
	to->host = (struct host){ .len = (uint8_t)MIN(printable.len, HOST_MAX) };
	span_to_string(
	    (struct span){ printable.data, to->host.len }, to->host.text, sizeof(to->host.text));
	buffer_free(&printable);
	refuse(worker, via, to, &(struct verdict){ .reason = REASON_MALFORMED_HOST }, failure);
	return false;
}

/* A connection that lasts is logged while it is open, and is worth the calls to probe its peer. */
static void
on_lasting(struct timer *timer)
{
	struct pass *pass = CONTAINER_OF(timer, struct pass, lasting);

	if (pass->origin == NULL) { /* the address guard may yet refuse it */
		timer_start(&pass->worker->loop, timer, TIMEOUT_LASTING, on_lasting);
		return;
	}
	socket_probe_peer(pass->origin->fd);
	log_pass(pass, false);
}

/* An address that the DNS stub made up stands for its name at every entrance. */
static void
restore_name(const struct worker *worker, struct host *host)
{
	if (host->is_address && worker->server->synthetic != NULL)
		synthetic_find_name(worker->server->synthetic, host);
}

struct pass *
gate_admit(
    struct worker *worker, enum via via, const struct destination *asked, struct failure *failure)
{
	struct destination to = *asked;

	restore_name(worker, &to.host);
	const struct verdict verdict = policy_judge(policy_of(worker), &to);
	if (!verdict_allows(&verdict)) {
		refuse(worker, via, &to, &verdict, failure);
		return NULL;
	}

	struct pass *pass = malloc(sizeof(*pass));
	if (pass == NULL) {
		failure_from_errno(failure, &to, ENOMEM);
		return NULL;
	}
	*pass = (struct pass){ worker, to, verdict, via, .start_time = worker->loop.now };
	timer_start(&worker->loop, &pass->lasting, TIMEOUT_LASTING, on_lasting);
	return pass;
}

struct pass *
gate_admit_text(
    struct worker *worker, enum via via, struct span host, uint16_t port, struct failure *failure)
{
	struct destination to = { .port = port };

	return parse_host(worker, via, host, &to, failure) ? gate_admit(worker, via, &to, failure)
							   : NULL;
}

bool
gate_admit_name(struct worker *worker, struct span text, struct host *name)
{
	struct destination to = { .port = 0 };
	struct failure failure;

	if (!parse_host(worker, VIA_DNS, text, &to, &failure) || to.host.is_address)
		return false;
	*name = to.host;
	const struct verdict verdict = policy_judge_name(policy_of(worker), name);
	if (verdict_allows(&verdict))
		log_verdict(worker, VIA_DNS, &to, &verdict);
	else
		refuse(worker, VIA_DNS, &to, &verdict, &failure);
	return verdict_allows(&verdict);
}

bool
gate_check_address(const struct pass *pass, const struct address *address, struct failure *failure)
{
	struct worker *worker = pass->worker;

	if (!interfaces_update(&worker->interfaces, &worker->loop)) {
		failure_set(failure, FAILURE_OVERLOAD, &pass->to,
		    "the address guard cannot list this host's addresses");
		return false;
	}
	const struct verdict verdict = policy_judge_address(policy_of(worker), &pass->to,
	    &pass->verdict, address, interfaces_have(&worker->interfaces, address));
	if (!verdict_allows(&verdict))
		set_refusal(failure, &pass->to, &verdict);
	return verdict_allows(&verdict);
}

bool
gate_check_inner(struct pass *pass, struct span host, struct failure *failure)
{
	struct destination inner = { .port = pass->to.port };
	struct worker *worker = pass->worker;

	if (parse_host(worker, pass->via, host, &inner, failure)) {
		restore_name(worker, &inner.host);
		if (destination_equal(&inner, &pass->to))
			return true;
		const struct verdict verdict =
		    policy_judge_inner(policy_of(worker), &pass->to, &inner.host);
		if (verdict_allows(&verdict))
			return true;
		refuse(worker, pass->via, &inner, &verdict, failure);
	}
	gate_note_error(pass, "a host named inside the tunnel was refused");
	return false;
}

void
gate_make_refusal(const struct pass *pass, enum reason reason, struct failure *failure)
{
	set_refusal(failure, &pass->to, &(struct verdict){ .reason = reason });
}

void
gate_note_error(struct pass *pass, const char *static_cause)
{
	if (pass->error == NULL)
		pass->error = static_cause;
}

void
gate_note_failure(struct pass *pass, const struct failure *failure)
{
	if (failure->kind == FAILURE_REFUSED)
		pass->verdict = failure->verdict;
	else
		gate_note_error(pass, failure->cause);
	/* A captured client sees only a reset, which says enough about a closed port alone. */
	if (failure->kind == FAILURE_REFUSED ||
	    (pass->via == VIA_CAPTURE && failure->kind != FAILURE_PORT_CLOSED))
		notices_add(pass->worker->server->notices, failure);
}

void
gate_meter(struct pass *pass, struct stream *origin)
{
	if (pass->origin != NULL)
		pass->origin->meter = NULL;
	pass->origin = origin;
	if (origin != NULL)
		origin->meter = &pass->traffic;
}

void
gate_close(struct pass *pass)
{
	if (pass == NULL)
		return;
	gate_meter(pass, NULL);
	timer_stop(&pass->lasting);
	log_pass(pass, true);
	free(pass);
}

struct worker *
pass_worker(const struct pass *pass)
{
	return pass->worker;
}

const struct destination *
pass_destination(const struct pass *pass)
{
	return &pass->to;
}

enum route
pass_route(const struct pass *pass)
{
	const struct settings *settings = pass->worker->server->settings;

	if (!policy_delegates(settings->policy))
		return ROUTE_DIRECT;
	if (settings->socks_proxy_port != 0 &&
	    (pass->via == VIA_SOCKS || settings->http_proxy_port == 0))
		return ROUTE_SOCKS;
	return pass->via == VIA_HTTP ? ROUTE_FORWARD : ROUTE_CONNECT;
}
