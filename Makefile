# `make` builds build/coredig and installs nothing. CONTRIBUTING.md lists the other targets.

# ARCH=arm64 builds for that processor on another, with Debian's cross compiler and libraries.
HOST_ARCH := $(subst aarch64,arm64,$(shell uname -m))
ARCH := $(HOST_ARCH)
ifneq ($(subst amd64,x86_64,$(subst aarch64,arm64,$(ARCH))),$(HOST_ARCH))
ifeq ($(filter arm64 aarch64,$(ARCH)),)
$(error ARCH=$(ARCH) cannot be built here; leave it out for this machine's processor, or give arm64)
endif
CROSS_ROOT := $(shell scripts/dev/setup cross >&2 && scripts/dev/libraries-arm64)
ifeq ($(CROSS_ROOT),)
$(error the compiler or the libraries for arm64 could not be fetched)
endif
BUILD ?= build/arm64
CC := aarch64-linux-gnu-gcc
CROSS_LIBRARIES := $(CROSS_ROOT)/usr/lib/aarch64-linux-gnu
PKG_CONFIG := PKG_CONFIG_PATH= PKG_CONFIG_SYSROOT_DIR=$(CROSS_ROOT) \
	PKG_CONFIG_LIBDIR=$(CROSS_LIBRARIES)/pkgconfig:$(CROSS_ROOT)/usr/share/pkgconfig pkg-config
override CPPFLAGS += --sysroot=$(CROSS_ROOT)
override LDFLAGS += --sysroot=$(CROSS_ROOT)
EMULATOR := scripts/dev/setup emulator >&2 && qemu-aarch64 -L $(CROSS_ROOT)
endif

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config
OUTPUT ?= $(BUILD)
VERSION := $(shell sed -n 's/.*COREDIG_VERSION "\(.*\)"/\1/p' repl/language/usage.h)
JOBS := $(shell nproc)

PACKAGES := libdw libelf capstone jansson readline zlib libzstd libarchive lua5.4
# Only the headers of these are needed to build, since they are inlined or loaded on first use.
LOADED_PACKAGES := libcurl libmicrohttpd libxxhash
WARNINGS := -Wall -Wextra -Wconversion
# Expanded on use, so that the targets which install the libraries work without them.
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) $(LOADED_PACKAGES)))
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -I. $(LIBRARY_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBRARIES = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm -ldl -pthread
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES := $(sort $(shell find core runtimes repl -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/%.o) $(filter-out %/main.o,$(OBJECTS))
BENCH_SOURCES := $(wildcard tests/bench/*.c)
FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_TARGETS := $(addprefix $(BUILD)/fuzz-,core minidump nettrace pe pdb expression commands metadata hprof jfr pprof runtime)
FUZZ_OBJECTS := $(BUILD)/tests/fuzz/harness.o $(filter-out %/main.o,$(OBJECTS))
FORMATTED := $(shell find core runtimes repl tests -name '*.[ch]' -o -name '*.cpp')
INSPECTIONS := $(wildcard scripts/*.lua)
LUA_SOURCES := $(INSPECTIONS) $(wildcard repl/lua/*.lua)
SHELL_SCRIPTS := .ci/run scripts/coredig.bash $(wildcard scripts/dev/*) tests/harness/guest/init

SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)
BLACK = $(PYTHON) -m black --quiet --line-length 100
TESTS ?= tests/e2e
PYTEST = COREDIG=$(abspath $(1))/coredig $(PYTHON) -m pytest $(TESTS)

.PHONY: all static sanitized libraries install uninstall deb dist demo test test-quick test-all test-sanitized test-threads fuzz bench \
	lint tidy format docs clean
.DELETE_ON_ERROR:

all: $(BUILD)/coredig

libraries:
	@$(PKG_CONFIG) --exists $(PACKAGES) $(LOADED_PACKAGES) || { \
		echo "coredig needs pkg-config, libiberty and these libraries: $(PACKAGES) $(LOADED_PACKAGES)."; \
		echo "On Debian or Ubuntu, 'scripts/dev/setup build' installs them."; exit 1; } >&2

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/repl/session/embedded.o: $(LUA_SOURCES) $(wildcard $(addprefix repl/pages/*.,html css js))

$(BUILD)/coredig: $(OBJECTS) core/api/exports.list
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--dynamic-list=core/api/exports.list $(OBJECTS) $(LIBRARIES) -o $@

# libarchive's own list names the libraries of every format, of which these are used.
STATIC_LIBRARIES = $(shell $(PKG_CONFIG) --static --libs $(filter-out libarchive,$(PACKAGES))) \
	-larchive -lzstd -llz4 -llzma -lbz2 -lnettle -lz -liberty -lm -ldl -pthread

static: $(BUILD)/coredig-static

$(BUILD)/coredig-static: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s $^ $(STATIC_LIBRARIES) -o $@

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

$(FUZZ_TARGETS): $(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(FUZZ_OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

$(BUILD)/damage: $(BUILD)/tests/fuzz/seeded.o $(BUILD)/tests/fuzz/runtime.o $(FUZZ_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/read-floor: tests/bench/read_floor.c
	$(CC) $(ALL_CFLAGS) -O3 -march=native $< -o $@

$(BUILD)/build-graph: $(BUILD)/tests/bench/build_graph.o $(filter-out $(BUILD)/repl/%,$(OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/coredig.1: $(BUILD)/coredig
	$(EMULATOR) $< --manual man > $@

install: $(BUILD)/coredig $(BUILD)/coredig.1
	install -D -m 755 $(BUILD)/coredig "$(DESTDIR)$(PREFIX)/bin/coredig"
	install -D -m 644 $(BUILD)/coredig.1 "$(DESTDIR)$(PREFIX)/share/man/man1/coredig.1"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/coredig" $(INSPECTIONS)
	scripts/dev/join-header core/plugin.h > $(BUILD)/plugin.h
	install -D -m 644 $(BUILD)/plugin.h "$(DESTDIR)$(PREFIX)/include/coredig/core/plugin.h"
	sed 's/@VERSION@/$(VERSION)/' scripts/coredig.pc.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(PREFIX)/share/pkgconfig/coredig.pc"
	install -D -m 644 scripts/coredig.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/coredig"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/coredig" "$(DESTDIR)$(PREFIX)/share/man/man1/coredig.1" \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/coredig"
	rm -rf "$(DESTDIR)$(PREFIX)/share/coredig" "$(DESTDIR)$(PREFIX)/include/coredig" \
		"$(DESTDIR)$(PREFIX)/share/pkgconfig/coredig.pc"

deb:
	@scripts/dev/setup build package
	rm -rf $(BUILD)/package
	@$(SUBMAKE) -s install DESTDIR=$(BUILD)/package PREFIX=/usr
	scripts/dev/package $(BUILD)/package $(VERSION) $(OUTPUT) $(CROSS_ROOT)

# Of what is committed.
dist:
	@mkdir -p $(OUTPUT)
	git archive --prefix=coredig-$(VERSION)/ --output=$(OUTPUT)/coredig-$(VERSION).tar.gz HEAD

demo:
	@scripts/dev/setup build dotnet
	@$(SUBMAKE) -s all
	@scripts/dev/demo $(BUILD)/coredig

# The matrix is quick, pairwise or full.
MATRIX ?= pairwise
define run_tests
	@scripts/dev/setup build dotnet test windows arm64
	@$(SUBMAKE) -s BUILD=$(1) $(3) $(1)/coredig $(1)/unit-tests $(1)/damage
	$(1)/unit-tests
	$(call PYTEST,$(1)) --matrix $(2) --numprocesses $(JOBS) --dist loadfile $(PYTEST_FLAGS)
endef

test:
	$(call run_tests,$(BUILD),pairwise)

# To stay under a minute.
LONGER_TESTS = arrivals coreclr dialects frames profile rss survival thresholds
test-quick: override PYTEST_FLAGS += $(LONGER_TESTS:%=--ignore=tests/e2e/test_%.py)
test-quick:
	$(call run_tests,$(BUILD),quick)

sanitized:
	@$(MAKE) --no-print-directory -s BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZERS)' \
		$(addprefix $(BUILD)/sanitized/,coredig unit-tests damage)

test-sanitized:
	$(call run_tests,$(BUILD)/sanitized,$(MATRIX),CFLAGS='$(SANITIZERS)')

test-all:
	$(call run_tests,$(BUILD),full)
	$(call run_tests,$(BUILD)/sanitized,pairwise,CFLAGS='$(SANITIZERS)')
	@$(MAKE) --no-print-directory test-threads

# These files reach the threaded code: the walk, the graph, snapshots, the sampler and the spool.
THREADED_TESTS = heap leaks snapshot profile stalled_readers
test-threads: TESTS = $(THREADED_TESTS:%=tests/e2e/test_%.py)
test-threads:
	$(call run_tests,$(BUILD)/sanitized-threads,quick,CFLAGS='-O1 -g -fsanitize=thread')

SECONDS ?= 600
fuzz:
	@scripts/dev/setup build dotnet test windows fuzz
	@$(SUBMAKE) -s all
	@$(SUBMAKE) -s CC=clang BUILD=$(BUILD)/fuzz CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' \
		$(FUZZ_TARGETS:$(BUILD)/%=$(BUILD)/fuzz/%)
	COREDIG=$(abspath $(BUILD))/coredig $(PYTHON) -m tests.fuzz $(BUILD)/fuzz $(SECONDS) $(ONLY)

bench:
	@scripts/dev/setup build dotnet test windows
	@$(SUBMAKE) -s all $(BUILD)/read-floor $(BUILD)/build-graph
	COREDIG=$(abspath $(BUILD))/coredig $(PYTHON) -m tests.bench $(ONLY)

# In a clean clone this can be $(BUILD), whose objects the tests then use.
GCC_BUILD ?= $(BUILD)/gcc
lint:
	@scripts/dev/setup build test lint cross
	@clang-format --dry-run -Werror $(FORMATTED)
	$(BLACK) --check tests
	$(PYTHON) -m flake8 tests
	$(PYTHON) -m tests.structure
	shellcheck $(SHELL_SCRIPTS)
	luacheck --quiet $(LUA_SOURCES)
	NODE_PATH=/usr/share/nodejs eslint --format unix repl/pages
	@$(SUBMAKE) -s CC=gcc BUILD=$(GCC_BUILD) CFLAGS='-O2 -g -Werror' all tidy
	@$(SUBMAKE) -s CC=clang BUILD=$(BUILD)/clang CFLAGS='-O0 -Werror' all
	aarch64-linux-gnu-gcc -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) -Werror -fsyntax-only core/arch/arm64/debug_registers.c

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(UNIT_SOURCES) $(BENCH_SOURCES) $(FUZZ_SOURCES))

# The object file stands for the headers that the source depends on.
$(BUILD)/tidy/%.ok: $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $*.c -- $(ALL_CFLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

format:
	@scripts/dev/setup lint
	@clang-format -i $(FORMATTED)
	$(BLACK) tests

docs: $(BUILD)/coredig
	$< --manual markdown > docs/commands.md

clean:
	rm -rf $(BUILD)

.SECONDARY:
-include $(sort $(OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d) $(patsubst %.c,$(BUILD)/%.d,$(FUZZ_SOURCES) $(BENCH_SOURCES)))
