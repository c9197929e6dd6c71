# The checks that need a real GPU. They run from $(GPU_BUNDLE), a folder that can also be copied
# to a machine with no compiler and no network: see tests/gpu/Makefile.bundle.

GPU_BUNDLE := $(BUILD)/gpu-bundle
GPU_BUNDLE_SCRIPTS := pytest.ini tests/conftest.py tests/bench/bench_nvidia.py tests/bench/bench_layer.py \
	$(wildcard tests/gpu/*.py tests/support/*.py)
GPU_BUNDLE_PROGRAMS := gputap gputapd gputap-load gputap-demo tests/bench/bare_nvml \
	$(addprefix tests/gl/,app null_app wall_time) tests/vulkan/app
GPU_BUNDLE_PRODUCTS := $(GPU_BUNDLE_PROGRAMS) libgputap-gl.so.0 libgputap-layer.so \
	libgputap-vulkan.so vulkan/implicit_layer.d/gputap.json tests/gl/libnull-gl.so \
	generated/protos/trace_pb2.py
# What a GPU server may lack. libc and the GPU's drivers have to be the machine's own.
GPU_BUNDLE_LIBRARIES := protobuf-c|json-c|drm|zstd|isal|ncursesw|tinfo|EGL|GLESv2|GLdispatch|vulkan

.PHONY: gpu-bundle test-gpu

gpu-bundle: all $(addprefix $(BUILD)/,$(GPU_BUNDLE_PROGRAMS))
	$(RM) -r $(GPU_BUNDLE)
	mkdir -p $(GPU_BUNDLE)/build $(GPU_BUNDLE)/lib
	cp tests/gpu/Makefile.bundle $(GPU_BUNDLE)/Makefile
	cp --parents $(GPU_BUNDLE_SCRIPTS) $(GPU_BUNDLE)
	cd $(BUILD) && cp --parents $(GPU_BUNDLE_PRODUCTS) $(abspath $(GPU_BUNDLE))/build
	ldd $(BUILD)/gputap $(BUILD)/gputap-demo $(BUILD)/tests/vulkan/app | \
		awk '$$1 ~ /^lib($(GPU_BUNDLE_LIBRARIES))\./ { print $$3 }' | xargs cp -t $(GPU_BUNDLE)/lib

test-gpu: gpu-bundle
	$(MAKE) -C $(GPU_BUNDLE) test-gpu PYTHON=/usr/bin/python3
