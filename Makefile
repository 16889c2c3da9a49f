# `make` builds build/coredig and installs nothing. CONTRIBUTING.md lists the other targets.

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config
JOBS := $(shell nproc)

PACKAGES := libdw libelf capstone jansson readline zlib
WARNINGS := -Wall -Wextra -Wconversion
# Expanded on use, so that the targets which install the libraries work without them.
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
ALL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -I. $(LIBRARY_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LIBRARIES = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm -pthread
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

SOURCES := $(sort $(shell find core runtimes repl -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/%.o) $(filter-out %/main.o,$(OBJECTS))
BENCH_SOURCES := $(wildcard tests/bench/*.c)
FORMATTED := $(shell find core runtimes repl tests -name '*.[ch]' -o -name '*.cpp')
SHELL_SCRIPTS := .ci/run scripts/coredig.bash $(wildcard scripts/dev/*)

SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)
BLACK = $(PYTHON) -m black --quiet --line-length 100
PYTEST = COREDIG=$(abspath $(1))/coredig $(PYTHON) -m pytest tests/e2e

.PHONY: all libraries install uninstall demo test test-quick test-all test-sanitized bench \
	lint tidy format docs clean
.DELETE_ON_ERROR:

all: $(BUILD)/coredig

libraries:
	@$(PKG_CONFIG) --exists $(PACKAGES) || { \
		echo "coredig needs pkg-config, libiberty and these libraries: $(PACKAGES)."; \
		echo "On Debian or Ubuntu, 'scripts/dev/setup build' installs them."; exit 1; } >&2

$(BUILD)/%.o: %.c | libraries
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/coredig: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/unit-tests: $(UNIT_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -lcmocka -o $@

$(BUILD)/read-floor: tests/bench/read_floor.c
	$(CC) $(ALL_CFLAGS) -O3 -march=native $< -o $@

$(BUILD)/coredig.1: $(BUILD)/coredig
	$< --manual man > $@

install: $(BUILD)/coredig $(BUILD)/coredig.1
	install -D -m 755 $(BUILD)/coredig "$(DESTDIR)$(PREFIX)/bin/coredig"
	install -D -m 644 $(BUILD)/coredig.1 "$(DESTDIR)$(PREFIX)/share/man/man1/coredig.1"
	install -D -m 644 scripts/coredig.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/coredig"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/coredig" "$(DESTDIR)$(PREFIX)/share/man/man1/coredig.1" \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/coredig"

demo:
	@scripts/dev/setup build dotnet
	@$(SUBMAKE) -s all
	@scripts/dev/demo $(BUILD)/coredig

# The matrix is quick, pairwise or full.
MATRIX ?= pairwise
define run_tests
	@scripts/dev/setup build dotnet test
	@$(SUBMAKE) -s BUILD=$(1) $(3) $(1)/coredig $(1)/unit-tests
	$(1)/unit-tests
	$(call PYTEST,$(1)) --matrix $(2) $(PYTEST_FLAGS)
endef

test:
	$(call run_tests,$(BUILD),pairwise)

test-quick: PYTEST_FLAGS += --numprocesses $(JOBS) --dist loadfile
test-quick:
	$(call run_tests,$(BUILD),quick)

test-sanitized:
	$(call run_tests,$(BUILD)/sanitized,$(MATRIX),CFLAGS='$(SANITIZERS)')

test-all:
	$(call run_tests,$(BUILD),full)
	$(call run_tests,$(BUILD)/sanitized,full,CFLAGS='$(SANITIZERS)')

bench:
	@scripts/dev/setup build dotnet test
	@$(SUBMAKE) -s all $(BUILD)/read-floor
	COREDIG=$(abspath $(BUILD))/coredig $(PYTHON) -m tests.bench $(ONLY)

lint:
	@scripts/dev/setup build test lint
	clang-format --dry-run -Werror $(FORMATTED)
	$(BLACK) --check tests
	$(PYTHON) -m flake8 tests
	shellcheck $(SHELL_SCRIPTS)
	@$(SUBMAKE) -s CC=gcc BUILD=$(BUILD)/gcc CFLAGS='-O2 -Werror' all
	@$(SUBMAKE) -s CC=clang BUILD=$(BUILD)/clang CFLAGS='-O0 -Werror' all
	@$(SUBMAKE) -s tidy

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(SOURCES) $(UNIT_SOURCES) $(BENCH_SOURCES))

# The object file stands for the headers that the source depends on.
$(BUILD)/tidy/%.ok: $(BUILD)/%.o .clang-tidy
	@clang-tidy --quiet $*.c -- $(ALL_CFLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

format:
	@scripts/dev/setup lint
	clang-format -i $(FORMATTED)
	$(BLACK) tests

docs: $(BUILD)/coredig
	$< --manual markdown > docs/commands.md

clean:
	rm -rf $(BUILD)

.SECONDARY:
-include $(sort $(OBJECTS:.o=.d) $(UNIT_OBJECTS:.o=.d))
