/* Readers of the keys under `network`. */
#pragma once

#include "conf/loader.h"

load_function load_allowed_domains, load_denied_domains;
load_function load_allowed_resolved, load_denied_resolved;
load_function load_hosts, load_dns_servers;
load_function load_http_proxy_port, load_socks_proxy_port;
load_function load_mode;
