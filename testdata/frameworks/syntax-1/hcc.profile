; HCC 1.6 to 3.3. Release builds have symbols but no types, so every name is cast.
[profile hcc]
description = HCC, the ROCm C++ compiler's runtime: debug flags, settings and short thread ids
detect = HCC_DB

[value debug-flags]
title = Debug flags and settings
line = HCC_DB = {hex((unsigned)HCC_DB)}: {$debug_flags}
field.mask = {hex((unsigned)HCC_DB)}
field.flags = {$debug_flags}
details = filter(list(
    `HCC_SERIALIZE_KERNEL = {$waits((int)HCC_SERIALIZE_KERNEL)}` ?? "",
    `HCC_SERIALIZE_COPY = {$waits((int)HCC_SERIALIZE_COPY)}` ?? "",
    `HCC_PROFILE = {(int)HCC_PROFILE}: {flags((int)HCC_PROFILE, "summary", "trace")}` ?? "",
    `HCC_PROFILE_VERBOSE = {hex((unsigned)HCC_PROFILE_VERBOSE)}` ?? "",
    `HCC_MAX_QUEUES = {(int)HCC_MAX_QUEUES}` ?? "",
    `HCC_OPT_FLUSH = {(int)HCC_OPT_FLUSH}` ?? "",
    `HCC_DEFAULT_GPU = {(int)HCC_DEFAULT_GPU}` ?? "",
    `short thread ids issued: {*(int *)&s_lastShortTid - 1}` ?? ""), $it)

; The id that HCC's log lines give as "tid:N". It is 0 until the thread first logs.
[value short-tid]
scope = thread
place = heading
when = $short_tid != 0
line = hcc tid:{$short_tid}
field.id = {$short_tid}

[define]
short_tid = *(int *)&hcc_tlsShortTid
waits(bits) = `{$bits}: {flags($bits, "wait before", "wait after")}`
debug_flags = flags((unsigned)HCC_DB, "api", "cmd", "wait", "aql", "queue", "sig", "lock", "kernarg",
    "copy", "copy2", "resource", "init", "misc", "aql2", "code", "cmd2")
