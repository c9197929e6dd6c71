$(BUILD)/tests/bench/threaded_app: $(BUILD)/tests/gl/libnull-gl.so
$(BUILD)/tests/bench/threaded_app: private LDLIBS = -L$(BUILD)/tests/gl -lnull-gl \
	-Wl,-rpath,'$$ORIGIN/../gl'
