# Tools are installed, pinned, under .tools. Only `lint`, `test-terraform` and `bench` need micromamba.

STACK ?= deploywatch
ARCH ?= x86_64
PARAMETERS ?=
DELETE_TABLE ?= no
FUZZ_SECONDS ?= 600
# Where the functions' zips are. Name another folder to deploy them without building.
ZIPS ?= target/lambda

FUNCTIONS := ingest probe notify gate
TARGET := $(or $(CARGO_TARGET_DIR),target)
T := $(CURDIR)/.tools
UV := $(T)/uv/bin/uv
DEPLOY := $(T)/deploy/bin/python infra/deploy.py --stack $(STACK) --architecture $(ARCH)
CARGO_LAMBDA := PATH="$(T)/lambda/bin:$$PATH" cargo lambda

pip-ministack := ministack==1.5.33 aws-sam-translator==1.115.0 boto3==1.43.106 cryptography==51.0.1
pip-moto := 'moto[server]==5.2.7'
pip-aws := awscli==1.46.3
pip-deploy := boto3==1.43.106
pip-protoc := grpcio-tools==1.86.0
pip-lambda := cargo-lambda==1.9.2 ziglang==0.17.1
pip-lint := cfn-lint==1.64.0 ruff==0.17.8 mypy==2.5.0
pip-checkov := checkov==3.4.5
conda-checks := actionlint=1.7.12 shellcheck=0.11.0
conda-tofu := opentofu=1.11.5 terraform-provider-aws=6.46.0

# A tool's stamp file has the pinned version in its name, so that changing the version installs the tool again.
tool = $(foreach name,$(1),$(T)/$(name).$(firstword $(shell echo "$(pip-$(name))$(conda-$(name))" | cksum)))
BED := $(call tool,ministack moto aws deploy protoc lambda)

.PHONY: build tools test test-terraform soak fuzz bench dist demo emulator lint lambdas deploy deploy-code destroy

build: $(call tool,protoc)
	cargo build --workspace --locked

tools: $(BED)

$(UV):
	python3 -m venv $(T)/uv
	$(T)/uv/bin/pip install --quiet --disable-pip-version-check uv==0.13.15

$(call tool,ministack moto aws deploy protoc lambda lint checkov): | $(UV)
	$(UV) venv --quiet --clear $(basename $@)
	$(UV) pip install --quiet --python $(basename $@) $(pip-$(notdir $(basename $@)))
	touch $@

$(call tool,checks tofu):
	mkdir -p $(T)
	micromamba create --quiet --yes --prefix $(basename $@) --channel conda-forge $(conda-$(notdir $(basename $@)))
	touch $@

# The end-to-end tests mostly sleep, so more of them run at once than there are cores.
test: build tools
	cargo test --workspace --locked -- --test-threads 8

test-terraform: build tools $(call tool,tofu)
	cargo test --workspace --locked -- --ignored --test-threads 4 terraform::

soak: build tools
	cargo run --release --locked --package deploywatch-simulation --bin soak -- 100000
	cargo test --workspace --locked -- --ignored --nocapture recovery::

$(T)/fuzz/bin/cargo-fuzz:
	cargo install --locked --version 0.13.2 --root $(T)/fuzz cargo-fuzz

# The project has no unsafe code, so fuzzing needs no sanitizer and runs on stable Rust.
fuzz: $(T)/fuzz/bin/cargo-fuzz
	cargo test --locked --package deploywatch-simulation parsers::
	for name in inbox words file; do \
		$< run --fuzz-dir tests/fuzz --sanitizer none $$name $(TARGET)/tmp/corpus/$$name \
			-- -max_total_time=$(FUZZ_SECONDS) -timeout=20 || exit; \
	done

bench: build tools lambdas $(call tool,tofu)
	cargo run --release --locked --package deploywatch-simulation --bin measure
	cargo build --release --locked --package deploywatch
	ZIPS=$(abspath $(ZIPS)) $(TARGET)/debug/bench $(abspath $(TARGET))/release/deploywatch docs/lag.svg

dist: lambdas $(call tool,protoc)
	cargo build --release --locked --package deploywatch
	cargo build --release --locked --package terraform-provider-deploywatch
	infra/dist.sh $(TARGET)/release $(ZIPS) $(ARCH)

demo: build tools
	$(TARGET)/debug/demo

emulator: build tools
	@$(TARGET)/debug/emulator

lint: $(call tool,protoc lint checkov checks tofu)
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings
	$(T)/lint/bin/ruff check --no-cache --config infra/ruff.toml .
	$(T)/lint/bin/ruff format --no-cache --config infra/ruff.toml --check $$(git ls-files '*.py')
	$(T)/lint/bin/mypy --strict --ignore-missing-imports --cache-dir $(T)/mypy-cache infra/deploy.py
	$(T)/lint/bin/cfn-lint infra/template.yaml infra/member.yaml \
		$(addprefix infra/examples/,step-functions.yaml custom-resource.yaml subscriptions.yaml first-stack.yaml signal-queue.yaml)
	$(T)/checkov/bin/checkov --config-file infra/checkov.yaml
	$(T)/checks/bin/shellcheck .ci/run tests/bin/aws infra/dist.sh infra/terraform/protoc infra/github-action/*.sh
	$(T)/checks/bin/actionlint infra/examples/github-workflow.yaml
	$(T)/tofu/bin/tofu fmt -check -recursive infra/terraform/examples

lambdas: $(call tool,lambda)
	$(CARGO_LAMBDA) build --release --locked --output-format zip $(if $(filter arm64,$(ARCH)),--arm64,--x86-64) \
		$(addprefix --package deploywatch-,$(FUNCTIONS))

BUILT := $(if $(filter target/lambda,$(ZIPS)),lambdas)

deploy: $(call tool,deploy) $(BUILT)
	$(DEPLOY) deploy --zips $(ZIPS) --parameters $(PARAMETERS)

deploy-code: $(call tool,deploy lambda) $(BUILT)
	$(DEPLOY) check
	for name in $(FUNCTIONS); do \
		$(CARGO_LAMBDA) deploy --lambda-dir $(ZIPS) --binary-name $$name $(STACK)-$$name || exit; \
	done

destroy: $(call tool,deploy)
	$(DEPLOY) destroy $(if $(filter yes,$(DELETE_TABLE)),--delete-table)
