/*
 * The launch, as a checklist. Five processes come of it:
 *
 *   launcher        in every namespace of the sandbox but that of its PIDs
 *    +- weir-proxy  in the host's namespaces, and in a session of its own
 *    +- keeper      builds the view of the files and keeps it whole; in a session of its own
 *    +- init        PID 1: adopts orphans, and takes every process with it when it dies
 *    +- command     PID 2
 */
#include "sandbox/sandbox.h"

#include <unistd.h>

#include "sandbox/descriptors.h"
#include "sandbox/environment.h"
#include "sandbox/namespaces.h"
#include "sandbox/network.h"
#include "sandbox/supervise.h"

static void
build_network(const struct launch *launch, const struct sidecar *proxy)
{
	const struct network network = network_build(launch);

	sidecar_give(proxy, CHANNEL_PROXY_LISTENER, network.proxy_listener);
	sidecar_give(proxy, CHANNEL_DNS_SOCKET, network.dns_socket);
	for (size_t i = 0; i < network.family_count; i++)
		sidecar_give(proxy, CHANNEL_CAPTURE_LISTENER, network.capture_listeners[i]);
	sidecar_tell(proxy, CHANNEL_START);
	environment_name_proxy(network.proxy_port);
}

int
sandbox_run(const struct launch *launch)
{
	struct supervisor supervisor = { 0 };

	/* On the host. The proxy loads while the rest goes on. */
	struct buffer inherited = descriptors_vet_inherited(launch->quiet);
	job_prepare(&supervisor.job);
	sidecar_start(&supervisor.proxy, launch);
	publisher_listen(&supervisor.publisher, &launch->publications);

	namespaces_enter_user();
	files_prepare(&supervisor.files, launch, &inherited);
	namespaces_enter_rest();
	build_network(launch, &supervisor.proxy);
	files_enter(&supervisor.files);

	/* The first child in a PID namespace is its init. */
	supervisor.signals = job_capture_signals(&supervisor.job);
	init_start(&supervisor.init, launch->arguments);
	keeper_guard(&supervisor.files.keeper, supervisor.init.pid);
	command_start(
	    &supervisor.command, launch->command, &supervisor.job, &supervisor.files.plan.boundary);
	descriptors_release(&inherited);

	return supervise(&supervisor);
}
