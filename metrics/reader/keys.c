#include "metrics/reader/keys.h"

#include <stdlib.h>

#include "base/unit.h"

/* How often a key has been asked for among the tracks of one GPU, process and thread. */
static unsigned *claims_on(struct run *run, struct map *claims, const struct track *track,
			   const char *key)
{
	struct map_key place = { (uint64_t)track->tid << 32 | (uint32_t)track->gpu_id,
				 track->process_serial, key, strlen(key) };
	return store_enter(run, claims, place, sizeof(unsigned));
}

static enum role own_role(const struct track *track)
{
	return track->key ? role_of_key(track->key) : role_of_name(track->name);
}

/* A name that is a role's key, such as "Temperature", counts too. */
static enum role vendors_role(const struct track *track)
{
	enum role role = role_of_vendor_name(track->name);
	return role != ROLE_NONE ? role : role_of_key(counter_key_of_name(track->name).text);
}

bool keys_may_have_role(const struct track *track)
{
	return own_role(track) != ROLE_NONE || vendors_role(track) != ROLE_NONE;
}

static void offer_role(struct run *run, struct map *claims, struct track *track, enum role role)
{
	if (role == ROLE_NONE || track->role != ROLE_NONE)
		return;
	double seconds = track->series.total.covered_ns / 1e9;
	double intervals = (double)track->series.samples - 1;
	double scale = role_scale(role, track->name, track->unit,
				  seconds > 0 && intervals > 0 ? intervals / seconds : 0);
	if (scale == 0 || (*claims_on(run, claims, track, roles[role].key))++ > 0)
		return;
	track->role = role;
	track->role_scale = scale;
}

/* Only in the role's unit. Inside a GPU, one that stands in for another keeps its own key. */
static bool takes_key_of_role(const struct track *track)
{
	char unit[64];
	unit_format_packed(unit, sizeof(unit), roles[track->role].unit);
	return track->role_scale == 1 && strcmp(unit, track->unit) == 0 &&
	       (role_is_common(track->role) || own_role(track) == track->role);
}

/* A key that is taken gets a number. So does a role's, or programs would trust its unit. */
static void give_plain_key(struct run *run, struct map *claims, struct track *track)
{
	struct counter_key stem = counter_key_of_name(track->key ? track->key : track->name);
	if (!stem.text[0])
		stem = (struct counter_key){ "counter" };
	unsigned *count = claims_on(run, claims, track, stem.text);
	*count = MAX(*count, role_of_key(stem.text) != ROLE_NONE);

	char key[sizeof(stem.text) + 16];
	format_into(key, sizeof(key), "%s", stem.text);
	for (unsigned *on_key = count; (*on_key)++ > 0;) {
		*count += on_key != count;
		format_into(key, sizeof(key), "%s_%u", stem.text, *count);
		on_key = claims_on(run, claims, track, key);
	}
	track->key = store_string(run, key);
}

static void assign(struct run *run, const struct array *tracks)
{
	struct map claims = { 0 };
	/* Our own names go first, since an Adreno has "GPU busy" beside its vendor's counter. */
	array_for_each(struct track *, track, tracks)
		offer_role(run, &claims, *track, own_role(*track));
	array_for_each(struct track *, track, tracks)
		offer_role(run, &claims, *track, vendors_role(*track));
	array_for_each(struct track *, track, tracks) {
		if (takes_key_of_role(*track))
			(*track)->key = roles[(*track)->role].key;
		else
			give_plain_key(run, &claims, *track);
	}
	map_finish(&claims, free);
}

void keys_assign(struct run *run)
{
	assign(run, &run->tracks);
	assign(run, &run->system_tracks);
}
