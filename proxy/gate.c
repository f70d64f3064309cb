#include "proxy/gate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proxy/entrance/synthetic.h"
#include "proxy/io/socket.h"
#include "proxy/notices.h"

enum {
	LOGGED_TEXT_MAX = 256,
};

struct pass {
	struct worker *worker;
	struct destination to;
	struct verdict verdict;
	enum via via;
	struct edition *edition; /* NULL for the settings of the start */
	uint64_t id;		 /* 0 until an event needs one */
	uint64_t start_time;
	const char *error;
	struct host *server_name; /* if that is the name of the pass */
	bool must_see, is_intercepted;
	bool is_logged; /* by the refusal of its one request */
	struct stream *metered;
	struct traffic traffic;
	struct timer lasting;
};

static const struct policy *
policy_of(const struct worker *worker)
{
	return server_live_settings(worker->server)->policy;
}

const struct settings *
pass_settings(const struct pass *pass)
{
	return pass->edition != NULL ? pass->edition->settings : pass->worker->server->settings;
}

uint64_t
pass_edition(const struct pass *pass)
{
	return pass->edition != NULL ? pass->edition->serial : 0;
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
	const struct traffic mirrored = { pass->traffic.received, pass->traffic.sent };
	struct worker *worker = pass->worker;

	if (!event_log_is_on(&worker->server->log) || pass->is_logged)
		return;
	if (pass->id == 0)
		pass->id = next_event_id(worker->server);

	struct event event = { pass->id, pass->via, pass->to.host.text, pass->to.port,
		&pass->verdict, .error = pass->error, .ms = worker->loop.now - pass->start_time };
	if (has_ended)
		event.traffic = pass->is_intercepted ? &mirrored : &pass->traffic;
	event_batch_add(&worker->events, &event);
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

	if (pass->metered == NULL) { /* the address guard may yet refuse it */
		timer_start(&pass->worker->loop, timer, TIMEOUT_LASTING, on_lasting);
		return;
	}
	socket_probe_peer(pass->metered->fd);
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
	*pass = (struct pass){ worker, to, verdict, via, worker->server->editions,
		.start_time = worker->loop.now };
	if (pass->edition != NULL)
		pass->edition->pass_count++;
	pass->must_see = pass_settings(pass)->interception.refuses_opaque_tunnels ||
	    requests_are_filtered(pass_settings(pass)->requests, &to);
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
	const struct verdict verdict = policy_judge_address(pass_settings(pass)->policy, &pass->to,
	    &pass->verdict, address, interfaces_have(&worker->interfaces, address));
	if (!verdict_allows(&verdict))
		set_refusal(failure, &pass->to, &verdict);
	return verdict_allows(&verdict);
}

static bool
refuse_inner(struct pass *pass, const struct destination *inner, const struct verdict *verdict,
    struct failure *failure)
{
	if (verdict != NULL)
		refuse(pass->worker, pass->via, inner, verdict, failure);
	gate_note_error(pass, "a host named inside the tunnel was refused");
	return false;
}

static bool
parse_inner(struct pass *pass, struct span text, struct destination *inner, struct failure *failure)
{
	if (!parse_host(pass->worker, pass->via, text, inner, failure))
		return refuse_inner(pass, inner, NULL, failure);
	restore_name(pass->worker, &inner->host);
	return true;
}

bool
gate_check_inner(struct pass *pass, struct span text, struct host *host, struct failure *failure)
{
	struct destination inner = { .port = pass->to.port };

	if (!parse_inner(pass, text, &inner, failure))
		return false;
	*host = inner.host;
	if (destination_equal(&inner, &pass->to))
		return true;

	const struct verdict verdict =
	    policy_judge_inner(pass_settings(pass)->policy, &pass->to, host);
	return verdict_allows(&verdict) || refuse_inner(pass, &inner, &verdict, failure);
}

bool
gate_check_host_field(
    struct pass *pass, struct span text, uint16_t port, struct host *host, struct failure *failure)
{
	struct destination inner = { .port = port };

	if (!pass->is_intercepted || pass_settings(pass)->interception.allows_other_host)
		return gate_check_inner(pass, text, host, failure);
	if (!parse_inner(pass, text, &inner, failure))
		return false;
	*host = inner.host;
	return (port == pass->to.port && span_equal(host_span(host), host_span(pass_name(pass)))) ||
	    refuse_inner(pass, &inner, &(struct verdict){ .reason = REASON_OTHER_HOST }, failure);
}

bool
gate_filters_requests(const struct pass *pass, const struct host *inner)
{
	const struct request_rules *rules = pass_settings(pass)->requests;

	return (pass->must_see && requests_are_filtered(rules, &pass->to)) ||
	    (!span_equal(host_span(inner), host_span(&pass->to.host)) &&
		requests_are_filtered(rules, &(struct destination){ *inner, pass->to.port })) ||
	    (pass->server_name != NULL &&
		requests_are_filtered(
		    rules, &(struct destination){ *pass->server_name, pass->to.port }));
}

static const char *
printable(struct buffer *text, struct span bytes)
{
	buffer_add_printable(text, (struct span){ bytes.data, MIN(bytes.len, LOGGED_TEXT_MAX) });
	return buffer_string(text);
}

static void
log_request(
    struct pass *pass, const struct failure *refusal, struct span method, struct span target)
{
	struct worker *worker = pass->worker;
	struct buffer method_text = { 0 }, path = { 0 };

	if (event_log_is_on(&worker->server->log))
		event_batch_add(&worker->events,
		    &(struct event){ next_event_id(worker->server), pass->via,
			refusal->to.host.text, refusal->to.port, &refusal->verdict,
			.method = printable(&method_text, method),
			.path = printable(&path, take_before_any(&target, "?")) });
	pass->is_logged = pass->via == VIA_HTTP;
	buffer_free(&method_text);
	buffer_free(&path);
}

/* One server may answer to all the names of a connection, so the rules of each one hold. */
bool
gate_check_request(struct pass *pass, const struct host *inner, struct span method,
    const struct request *request, struct failure *failure)
{
	const struct host *const names[] = { &pass->to.host, pass_name(pass), inner };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (i > 0 && span_equal(host_span(names[i]), host_span(names[i - 1])))
			continue;
		const struct destination to = { *names[i], pass->to.port };
		const struct verdict verdict =
		    requests_judge(pass_settings(pass)->requests, &to, request);
		if (verdict_allows(&verdict))
			continue;
		set_refusal(failure, &to, &verdict);
		log_request(pass, failure, method, request->target);
		notices_add(pass->worker->server->notices, failure);
		return false;
	}
	return true;
}

bool
gate_would_intercept(const struct pass *pass, const struct host *name)
{
	const struct interception *interception = &pass_settings(pass)->interception;
	struct rule unused;

	return interception->is_on &&
	    ruleset_match(&interception->excluded, &pass->to.host, pass->to.port, &unused) ==
	    MATCH_NONE &&
	    ruleset_match(&interception->excluded, name, pass->to.port, &unused) == MATCH_NONE;
}

/* `others` is how many tunnels are intercepted already. */
static bool
check_tunnel_count(struct pass *pass, unsigned others, struct failure *failure)
{
	const uint32_t limit = pass_settings(pass)->interception.max_tunnels;

	if (limit == 0 || others < limit)
		return true;
	failure_set(failure, FAILURE_TOO_MANY_TUNNELS, &pass->to,
	    "more tunnels than tlsTerminate.maxTunnels");
	gate_note_failure(pass, failure);
	return false;
}

/* Both would show later too, but by then a client can be told nothing. */
bool
gate_check_tunnel(struct pass *pass, struct failure *failure)
{
	if (gate_would_intercept(pass, &pass->to.host))
		return pass->to.port == HTTP_PORT ||
		    check_tunnel_count(
			pass, atomic_load(&pass->worker->server->intercepted_count), failure);
	if (!pass->must_see || pass->to.port != HTTPS_PORT)
		return true;
	gate_make_refusal(pass, REASON_OPAQUE_TUNNEL, failure);
	gate_note_failure(pass, failure);
	return false;
}

bool
gate_intercept(struct pass *pass, const struct host *name)
{
	struct failure failure;

	pass->is_intercepted = true;
	if (!check_tunnel_count(
		pass, atomic_fetch_add(&pass->worker->server->intercepted_count, 1), &failure))
		return false;
	if (!pass->to.host.is_address && !host_is_localhost(&pass->to.host))
		return true;
	pass->server_name = malloc(sizeof(*name));
	if (pass->server_name == NULL)
		return false;
	*pass->server_name = *name;
	pass->must_see |= gate_filters_requests(pass, name);
	return true;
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
	if (failure->kind == FAILURE_REFUSED || failure->kind == FAILURE_UNTRUSTED ||
	    failure->kind == FAILURE_CLIENT_TLS ||
	    (pass->via == VIA_CAPTURE && failure->kind != FAILURE_PORT_CLOSED))
		notices_add(pass->worker->server->notices, failure);
}

void
gate_meter(struct pass *pass, struct stream *stream)
{
	if (pass->metered != NULL)
		pass->metered->meter = NULL;
	pass->metered = stream;
	if (stream != NULL)
		stream->meter = &pass->traffic;
}

void
gate_close(struct pass *pass)
{
	if (pass == NULL)
		return;
	gate_meter(pass, NULL);
	timer_stop(&pass->lasting);
	log_pass(pass, true);
	if (pass->is_intercepted)
		atomic_fetch_sub(&pass->worker->server->intercepted_count, 1);
	if (pass->edition != NULL)
		pass->edition->pass_count--;
	free(pass->server_name);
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

const char *
pass_mitm_socket(const struct pass *pass)
{
	const struct extras *extras = &pass_settings(pass)->extras;
	struct rule unused;

	if (extras->mitm_socket == NULL ||
	    ruleset_match(&extras->mitm_domains, &pass->to.host, pass->to.port, &unused) ==
		MATCH_NONE)
		return NULL;
	return extras->mitm_socket;
}

enum route
pass_route(const struct pass *pass)
{
	const struct settings *settings = pass_settings(pass);
	const enum route by_http = pass->via == VIA_HTTP ? ROUTE_FORWARD : ROUTE_CONNECT;

	if (pass_mitm_socket(pass) != NULL)
		return by_http;
	if (!policy_delegates(settings->policy))
		return ROUTE_DIRECT;
	if (settings->socks_proxy_port != 0 &&
	    (pass->via == VIA_SOCKS || settings->http_proxy_port == 0))
		return ROUTE_SOCKS;
	return by_http;
}

bool
pass_must_see(const struct pass *pass)
{
	return pass->must_see;
}

bool
pass_is_intercepted(const struct pass *pass)
{
	return pass->is_intercepted;
}

const struct host *
pass_name(const struct pass *pass)
{
	return pass->server_name != NULL ? pass->server_name : &pass->to.host;
}
