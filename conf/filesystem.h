/* Readers of the keys that fill struct confinement. */
#pragma once

#include "conf/loader.h"

load_function load_allow_read, load_allow_write, load_deny_read, load_deny_write;
load_function load_unix_sockets;
load_function load_filesystem_default, load_search_depth;
/* For each key that is true or false. */
load_function load_switch;

void add_credential_file(struct loader *loader, const cJSON *path);
