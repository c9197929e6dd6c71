/* A thread that hangs in a driver or on a disk cannot be joined, and may return at any time. */
#ifndef DAEMON_ABANDONED_THREAD_H
#define DAEMON_ABANDONED_THREAD_H

#include <pthread.h>

/* Detaches it, and keeps what it uses until the process ends. Only for the control thread. */
void thread_abandon(pthread_t thread, void *state);

#endif
