/* Readers of Claude Code's `permissions`, some of whose rules feed the sandbox. */
#pragma once

#include "conf/loader.h"

load_function load_permission_allows, load_permission_denials, load_additional_directories;
