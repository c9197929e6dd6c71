/* What differs between Android and Linux, and what their init systems hand to the daemon. */
#ifndef DAEMON_PLATFORM_H
#define DAEMON_PLATFORM_H

/* These must agree with the files in init/ and sepolicy/. */
#define ANDROID_SOCKET "/dev/socket/gputapd"
#define ANDROID_DAEMON "/system_ext/bin/gputapd"
#define ANDROID_START_PROPERTY "gputapd.start"

#ifdef __ANDROID__
#define DEFAULT_SOCKET_FOLDER "/dev/socket"
#define DEFAULT_SOCKET ANDROID_SOCKET
#define DEFAULT_CONFIG "/system_ext/etc/gputapd.conf"
#define DEFAULT_TRACE_DIR "/data/misc/gputapd"
#define SERVICE_USER "nobody"
#define SERVICE_GROUP "shell"
#define HOW_TO_START "`setprop " ANDROID_START_PROPERTY " 1` starts it"
#define APPS_CAN_REACH_US false
#else
#define DEFAULT_SOCKET_FOLDER "/run/gputap"
#define DEFAULT_SOCKET DEFAULT_SOCKET_FOLDER "/control"
#define DEFAULT_CONFIG "/etc/gputapd.conf"
#define DEFAULT_TRACE_DIR "/var/lib/gputap"
#define SERVICE_USER "gputap"
#define SERVICE_GROUP "gputap"
#define HOW_TO_START "`sudo systemctl start gputapd.socket` starts it"
#define APPS_CAN_REACH_US true
#endif

/* The control socket from systemd or Android's init, listening; or -ENOENT; or another -errno. */
int platform_inherited_socket(void);

/* Android's init gives a service no stderr, so there the log goes to logcat. */
void platform_redirect_log(void);

#endif
