# `make trial RUNS=100 SEED=1` records games with one known fault each, and judges the findings.

RUNS ?= 100
SEED ?= 1
TRIAL_GAMES := $(addprefix $(BUILD)/tests/trial/,gl-game vulkan-game)

.PHONY: trial
trial: all $(TRIAL_GAMES)
	BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/trial/trial.py \
		--runs $(RUNS) --seed $(SEED) $(TRIAL_FLAGS)

test-programs: $(TRIAL_GAMES)

$(BUILD)/tests/trial/gl-game: $(call objects,tests/trial/game.c tests/trial/gl.c demo/headless.c)
	$(LINK) -lEGL -lGLESv2

$(BUILD)/tests/trial/vulkan-game: $(call objects,tests/trial/game.c tests/trial/vulkan.c \
	tests/vulkan/scene.c)
	$(LINK) -lvulkan
