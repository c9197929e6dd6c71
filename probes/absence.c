#include "probes/absence.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "probes/formula.h"

void absences_add(struct array *absences, struct role_absence absence)
{
	absence.name = absence.name ? xstrdup(absence.name) : NULL;
	absence.reason = xstrdup(absence.reason);
	absence.fix = absence.fix ? xstrdup(absence.fix) : NULL;
	array_append(absences, &absence, sizeof(absence));
}

void absences_finish(struct array *absences)
{
	array_for_each(struct role_absence, absence, absences) {
		free((char *)absence->name);
		free((char *)absence->reason);
		free((char *)absence->fix);
	}
	array_finish(absences);
}

void absences_pass_on(struct array *absences, const char *formula, struct role_absence effect)
{
	array_for_each(const struct role_absence, cause, absences) {
		if (cause->name && strcmp(cause->source, effect.source) == 0 &&
		    formula_mentions(formula, cause->name)) {
			effect.reason = cause->reason;
			effect.fix = cause->fix;
			absences_add(absences, effect);
			return;
		}
	}
}

const struct role_absence *absences_find(const struct array *absences, enum role role)
{
	array_for_each(const struct role_absence, absence, absences) {
		if (!absence->name && (absence->role == role || absence->role == ROLE_NONE))
			return absence;
	}
	return NULL;
}
