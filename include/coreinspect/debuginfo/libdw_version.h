#pragma once

/* Of the libdw that is loaded, such as "0.188". It may be newer than the one built against. */
const char *libdw_version(void);
