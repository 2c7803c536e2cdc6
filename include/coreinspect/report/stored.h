/* Reports that were written earlier, and their grouping by signature. */
#pragma once

#include "coreinspect/report/report.h"

/* A stored report, or a stored result of `batch`, checked to be of a format that is known. */
json_t *stored_report_load(const char *path, GError **error);

/* Counts reports by signature, in memory that grows with the groups only. */
typedef struct Tally Tally;

Tally *tally_create(void);
void tally_destroy(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_destroy)

/* Why the report's signature may not be that of the whole core, or NULL. */
const char *tally_objection(const json_t *report);

/* What a tally keeps of a report, or of a result of `batch`: a list of groups. */
json_t *tally_digest(const json_t *report, const char *path);
void tally_add(Tally *tally, const json_t *digest);
/* False if the digest has no signature, or a new one when there are `most` already. */
bool tally_has_room_for(const Tally *tally, const json_t *digest, size_t most);
void tally_add_failure(Tally *tally, const char *path, const char *reason);

/* The report of the `batch` command: groups by falling count. */
json_t *tally_report(const Tally *tally);

/* Takes from a stored report, or a result of `batch`, whatever a fresh one would not show. */
void stored_report_withhold(json_t *report, unsigned shown);

/* The same for the paths and reasons that `batch` has added to what its reports said. */
void tally_report_withhold(json_t *result, unsigned shown);

/* False if one of its warnings says that something is missing. */
bool stored_report_is_complete(const json_t *report);
