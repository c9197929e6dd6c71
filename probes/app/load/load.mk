# gputap-load, which draws for `gputap selftest`. It is a program of its own so that gputap needs no GL.

LOAD := $(BUILD)/gputap-load
LOAD_SOURCES := $(addprefix probes/app/load/,context.c drawing.c main.c) $(GL_TIMER_SOURCES)

all: $(LOAD)

$(LOAD): $(call objects,$(LOAD_SOURCES) probes/app/transport/transport_socket.c) $(BASE)
	$(LINK) -lEGL -lGLESv2

$(call android_program,gputap-load,$(LOAD_SOURCES) probes/app/load/android_start.c \
	probes/app/transport/transport_file.c)
