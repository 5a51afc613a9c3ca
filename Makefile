# `make build` and `make test` need only Go. `make help` lists the targets.

BUILD := .build
GO_PLAIN := CGO_ENABLED=0 go
GO_MODULES = $(dir $(shell find . -name go.mod -not -path './.*'))
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
PEERS := bench/peers

.PHONY: build test lint lint-go lint-scripts test-arm64 cross compare test-peers test-slurm gpu-kit test-kit clean help

build: ## ./randfeat, with the CPU backend
	$(GO_PLAIN) build -o randfeat ./cmd/randfeat

-include gpu/cuda.mk

# Other targets use this copy, and so never replace a ./randfeat built with CUDA.
.PHONY: $(BUILD)/randfeat
$(BUILD)/randfeat:
	$(GO_PLAIN) build -o $@ ./cmd/randfeat

test: ## the tests that need only Go
	$(GO_PLAIN) test ./...

test-arm64: ## the CPU backend's tests for arm64, under qemu-user
	GOARCH=arm64 $(GO_PLAIN) test -exec qemu-aarch64 ./cpu/...

test-peers: $(BUILD)/randfeat ## check that the peers and randfeat agree on the same data
	python=$$($(PEERS)/python.sh torch) && RANDFEAT=$< "$$python" $(PEERS)/test_peers.py

test-slurm: $(BUILD)/randfeat ## run studies through a one-node Slurm on loopback
	bench/slurm/test-cluster.sh $<

cross: ## a CPU-only command for each platform, in .build
	@set -e; for platform in $(PLATFORMS); do echo "$$platform"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO_PLAIN) build -o $(BUILD)/$$platform/ ./cmd/randfeat; done

clean: ## remove what was built
	rm -rf $(BUILD) randfeat randfeat-gpu-kit.tar.gz

help:
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
