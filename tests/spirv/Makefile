# Builds the modules that tests/api/spirv.c loads, with both producers of OpenCL's SPIR-V, and the benchmark's.
DEST := ../../target/tests/spirv
# Khronos's translator reads only the IR of its own LLVM release.
RELEASE := $(lastword $(sort $(subst /usr/bin/llvm-spirv-,,$(wildcard /usr/bin/llvm-spirv-[0-9]*))))
BACKEND := clang-22 -c -w --target=spirv64v1.4 -cl-std=CL3.0

all: $(foreach level,0 2,$(DEST)/backend-O$(level).spv $(DEST)/translator-O$(level).spv) $(DEST)/kernels.cl \
    $(patsubst %.spvasm,$(DEST)/%.spv,$(wildcard *.spvasm)) \
    $(patsubst ../bench/kernels/%.cl,$(DEST)/bench-%.spv,$(wildcard ../bench/kernels/*.cl))

$(DEST):
	mkdir -p $@

$(DEST)/kernels.cl: kernels.cl | $(DEST)
	cp $< $@

$(DEST)/backend-O%.spv: kernels.cl | $(DEST)
	$(BACKEND) -O$* -o $@ $<

$(DEST)/bench-%.spv: ../bench/kernels/%.cl | $(DEST)
	$(BACKEND) -O2 -o $@ $<

$(DEST)/translator-O%.spv: kernels.cl | $(DEST)
	clang-$(RELEASE) -c -w --target=spir64 -cl-std=CL2.0 -O$* -emit-llvm -o $@.bc $<
	llvm-spirv-$(RELEASE) -o $@ $@.bc
	rm $@.bc

$(DEST)/%.spv: %.spvasm | $(DEST)
	spirv-as --target-env spv1.1 --preserve-numeric-ids -o $@ $<
