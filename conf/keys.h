/* Every key that settings may hold, and the walk that hands each to its reader. */
#pragma once

#include "conf/loader.h"

/* Adds one layer to the loader's settings. */
load_function load_layer;
