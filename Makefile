GUEST := jsbridge/guest
LOCALES := internal/generate/locales
PEERS := internal/bench/peers
PACKAGES := testdata/packages
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

VERSION := $(shell sed -n 's/^const version = "\(.*\)"/\1/p' cmd/realm/main.go)
BUILD := CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w'
DIST := dist
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
RELEASES := $(addprefix realm_$(VERSION)_,$(subst /,_,$(TARGETS)))

.PHONY: build dist $(TARGETS) test fuzz test-packages lint generate check-generated bench tools

build:
	$(BUILD) -o realm ./cmd/realm

# Archives and their SHA256SUMS, in $(DIST). TARGETS='linux/arm64 darwin/arm64' makes only those.
dist: $(TARGETS)
	GOFLAGS=-trimpath CGO_ENABLED=0 go run ./internal/dist '$(DIST)' $(RELEASES)

# The builder's own flags and processor level must not reach a release.
$(TARGETS):
	GOFLAGS=-trimpath GOAMD64=v1 GOARM64=v8.0 GOOS=$(@D) GOARCH=$(@F) $(BUILD) -o '$(DIST)/realm_$(VERSION)_$(@D)_$(@F)/' ./cmd/realm

test:
	go test ./...

# Runs each fuzz target for TIME. ONLY=word runs those whose package or name contains it.
TIME ?= 20s
fuzz: $(PACKAGES)/node_modules
	@git grep --untracked -oE '^func Fuzz[A-Za-z0-9]+' -- '*_test.go' | sed 's|/[^/]*:func | |' | grep -i -- '$(ONLY)' | { \
	while read -r package target; do \
		echo "$$package $$target"; \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(TIME) -fuzzminimizetime 1s ./$$package || failed="$$failed $$target"; \
	done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed"; exit 1; }; }

test-packages: $(PACKAGES)/node_modules

lint: $(GUEST)/node_modules
	golangci-lint run ./...
	cd $(GUEST) && npm run --silent check

# Rebuilds the committed engine, bytecode, locale tables and notices from the lock files.
generate: $(GUEST)/node_modules $(LOCALES)/node_modules
	node $(LOCALES)/main.mjs
	go run ./internal/generate/wasm
	go run ./internal/generate/guest
	go run ./internal/generate/notices

GENERATED := internal/quickjs/quickjs.wasm internal/quickjs/native internal/bootheap $(GUEST)/bytecode jsbridge/internal/intl/tables THIRD_PARTY_NOTICES

check-generated: generate
	@changed=$$(git status --porcelain -- $(GENERATED)); \
	if [ -n "$$changed" ]; then echo "Not as committed; run make generate and commit:"; echo "$$changed"; exit 1; fi

# ONLY=word runs the group of that name, or else those whose names contain it.
bench: build $(GUEST)/node_modules $(PEERS)/node_modules $(PACKAGES)/node_modules
	CGO_ENABLED=0 go run ./internal/bench $(ONLY)

# Node 24 and golangci-lint, for those who lack them.
tools: $(TOOLS)/bin/golangci-lint

$(TOOLS)/bin/golangci-lint:
	micromamba create --yes --quiet --prefix $(TOOLS) --channel conda-forge nodejs=24 golangci-lint=2.12

%/node_modules: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
	touch $@
