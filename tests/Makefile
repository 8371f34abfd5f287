# Builds the C tests, the example and the benchmark into target/tests, which scripts/bundle packs as it is.
RELEASE := ../target/release
DEST := ../target/tests
CFLAGS := -std=gnu11 -O1 -Wall -Wextra -Werror -pthread -Iharness -I../include
LDLIBS := -lOpenCL -lm -ldl

PROGRAMS := $(patsubst api/%.c,$(DEST)/bin/%,$(wildcard api/*.c))
HARNESS := $(patsubst %.c,$(DEST)/objects/%.o,$(wildcard harness/*.c))
BENCH := $(patsubst %.c,$(DEST)/objects/%.o,$(wildcard bench/*.c))
HEADERS := $(wildcard harness/*.h bench/*.h ../include/*/*.h)

.PHONY: all api spirv bench hello links
.SECONDARY:
all: api spirv hello $(DEST)/bin/kernels-linked-directly $(DEST)/subject $(DEST)/builtin_speed/builtin_speed bench
	ln -sfr $(wildcard $(RELEASE)/opencl-1-1-client) $(DEST)/bin/
api: $(PROGRAMS) links
bench: $(DEST)/bench/bench links
	ln -sfr bench/kernels $(wildcard bench/*.py) $(DEST)/bench/
hello: $(DEST)/hello
spirv:
	$(MAKE) -C spirv

links:
	mkdir -p $(DEST)
	ln -sfr run command data cts applications ../examples ../scripts/with-driver $(RELEASE)/libverdigris.so \
	    $(wildcard $(RELEASE)/verdigris) $(DEST)/

$(DEST)/objects/%.o: %.c $(HEADERS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

$(DEST)/bin/%: $(DEST)/objects/api/%.o $(HARNESS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $^ $(LDLIBS)

# The driver must find this program's dlsym.
$(DEST)/bin/faults: LDLIBS += -Wl,--export-dynamic-symbol=dlsym

$(DEST)/bin/kernels-linked-directly: $(DEST)/objects/api/kernels.o $(HARNESS) | $(PROGRAMS)
	$(CC) $(CFLAGS) -o $@ $^ -L$(RELEASE) -Wl,-rpath,'$$ORIGIN/..' -lverdigris -lm

$(DEST)/subject: $(DEST)/objects/applications/subject.o $(HARNESS)
	$(CC) $(CFLAGS) -o $@ $^ $(LDLIBS)

# The benchmark's host references are most of its run time.
$(BENCH): CFLAGS += -O2
$(DEST)/bench/bench: $(BENCH) $(filter-out %/main.o,$(HARNESS))
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $^ $(LDLIBS)

$(DEST)/builtin_speed/builtin_speed: builtin_speed/main.c $(wildcard builtin_speed/*.cl)
	mkdir -p $(@D)
	ln -sfr builtin_speed/*.cl $(@D)
	$(CC) $(CFLAGS) -o $@ $< $(LDLIBS)

$(DEST)/hello: ../examples/hello.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $< $(LDLIBS)
