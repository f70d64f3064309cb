#pragma once

/* Installs the system call filter on the caller and its descendants. Failure is fatal. */
void filter_install(void);
