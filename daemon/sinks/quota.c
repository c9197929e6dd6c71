#include "daemon/sinks/quota.h"

#include "base/util.h"

struct account {
	int64_t owner;
	int64_t bytes;
	size_t next_file; /* no earlier one of the files is left for this owner to give up */
};

void quota_finish(struct quota *quota)
{
	array_finish(&quota->accounts);
}

/* The result is valid until another account is added. */
static struct account *account_of(struct quota *quota, int64_t owner)
{
	array_for_each(struct account, account, &quota->accounts) {
		if (account->owner == owner)
			return account;
	}
	struct account *added = array_add(&quota->accounts, sizeof(*added));
	added->owner = owner;
	return added;
}

static int64_t held_by(struct quota *quota, int64_t owner)
{
	return account_of(quota, owner)->bytes;
}

void quota_charge(struct quota *quota, int64_t owner, int64_t bytes)
{
	account_of(quota, owner)->bytes += bytes;
	quota->used_bytes += bytes;
}

static void count_afresh(struct quota *quota, const struct array *files)
{
	quota->accounts.size = 0;
	quota->used_bytes = 0;
	array_for_each(const struct trace_file, file, files)
		quota_charge(quota, file->owner, file->bytes);
}

static int64_t room_for_incidents(struct quota *quota)
{
	return quota->limit_bytes - held_by(quota, OWNER_RECORDINGS);
}

/* Apps take nothing from the daemon's incidents, so those must leave them some room. */
static bool crowds_out_apps(struct quota *quota, int64_t owner, int64_t bytes)
{
	return owner == OWNER_DAEMON && quota->frame_watchers > 0 &&
	       held_by(quota, owner) + bytes > room_for_incidents(quota) / 4 * 3;
}

bool quota_allows(struct quota *quota, int64_t owner, int64_t bytes)
{
	int64_t free_bytes = quota->limit_bytes - quota->used_bytes - bytes;
	int64_t held_bytes = held_by(quota, owner) + bytes;
	int64_t set_aside_bytes = quota->set_aside_bytes;
	if (owner == OWNER_RECORDINGS &&
	    held_bytes > quota->limit_bytes - MIN(set_aside_bytes, quota->limit_bytes / 2))
		return false;
	/* A user leaves as much free as they hold, so there is always room for the next user. */
	return free_bytes >= (owner >= 0 ? held_bytes : 0);
}

bool quota_wants_room(struct quota *quota, int64_t owner, int64_t bytes)
{
	return !quota_allows(quota, owner, bytes) || crowds_out_apps(quota, owner, bytes);
}

/* The owner's oldest closed file that has not been chosen yet, or NULL. */
static const struct trace_file *oldest_of(struct account *account, const struct array *files)
{
	const struct trace_file *all = files->data;
	for (; account->next_file < array_count(files, struct trace_file); account->next_file++) {
		const struct trace_file *file = &all[account->next_file];
		if (file->owner == account->owner && !file->is_open)
			return file;
	}
	return NULL;
}

static const struct trace_file *oldest_of_largest_user(struct quota *quota,
						       const struct array *files)
{
	struct account *largest = NULL;
	array_for_each(struct account, account, &quota->accounts) {
		if (account->owner >= 0 && (!largest || account->bytes > largest->bytes) &&
		    oldest_of(account, files))
			largest = account;
	}
	return largest ? oldest_of(largest, files) : NULL;
}

/* Whether a file may go to someone with a lesser claim: only out of a surplus, and not the last. */
static bool is_surplus(const struct trace_file *file, int64_t held_bytes, int64_t room_bytes)
{
	return file && held_bytes > room_bytes / 2 && held_bytes > file->bytes;
}

static const struct trace_file *next_to_go(struct quota *quota, const struct array *files,
					   int64_t owner, int64_t bytes)
{
	const struct trace_file *of_daemon = oldest_of(account_of(quota, OWNER_DAEMON), files);
	int64_t daemon_bytes = held_by(quota, OWNER_DAEMON), room_bytes = room_for_incidents(quota);
	if (owner >= 0) {
		/* A name without a serial does not say whose incident it is. */
		bool is_shared =
			is_surplus(of_daemon, daemon_bytes, room_bytes) && !of_daemon->serial;
		return is_shared ? of_daemon : oldest_of(account_of(quota, owner), files);
	}

	const struct trace_file *of_user = oldest_of_largest_user(quota, files);
	int64_t incident_bytes = quota->used_bytes - held_by(quota, OWNER_RECORDINGS);
	if (owner == OWNER_RECORDINGS) {
		if (is_surplus(of_daemon, daemon_bytes, quota->limit_bytes))
			return of_daemon;
		return is_surplus(of_user, incident_bytes, quota->limit_bytes) ? of_user : NULL;
	}
	if (!quota_allows(quota, owner, bytes) && of_user &&
	    (!of_daemon || incident_bytes - daemon_bytes > room_bytes / 4))
		return of_user;
	return of_daemon;
}

void quota_choose(struct quota *quota, const struct array *files, int64_t owner, int64_t bytes,
		  struct array *chosen)
{
	count_afresh(quota, files);
	const struct trace_file *file;
	while (quota_wants_room(quota, owner, bytes) &&
	       (file = next_to_go(quota, files, owner, bytes))) {
		array_add_pointer(chosen, file);
		account_of(quota, file->owner)->next_file++;
		quota_charge(quota, file->owner, -file->bytes);
	}
	if (!quota_allows(quota, owner, bytes))
		chosen->size = 0;
	count_afresh(quota, files);
}
