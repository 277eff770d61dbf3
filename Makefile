# Tools are installed, pinned, under .tools. Only `lint`, `tofu`, `test-terraform`, `test-deploy-tools`, `bench` and `dist` need micromamba.

STACK ?= deploywatch
# x86_64 or arm64. Without it, a deployed service keeps its architecture, and anything else is built for x86_64.
ARCH ?=
PARAMETERS ?=
DELETE_TABLE ?= no
FUZZ_SECONDS ?= 600
# How many deployments `soak` simulates, and its first seed. Without a seed, it takes one at random and prints it.
DEPLOYMENTS ?= 100000
SEED ?=
# Where the functions' zips are. Name another folder to deploy them without building.
ZIPS ?= target/lambda
# The CLI that `deploy`, `deploy-code` and `destroy` run. Without it, they build this checkout's.
DEPLOYWATCH ?=
# The processors that `dist` builds for. The archives need the functions of both.
DIST_TARGETS := x86_64-unknown-linux-musl aarch64-unknown-linux-musl
# More targets for `dist-pack`, which were built elsewhere. The release workflow gives those of macOS.
MORE_TARGETS ?=

FUNCTIONS := ingest probe notify gate
TARGET := $(or $(CARGO_TARGET_DIR),target)
T := $(CURDIR)/.tools
UV := $(T)/uv/bin/uv
SERVICE := $(or $(DEPLOYWATCH),$(TARGET)/debug/deploywatch) --service $(STACK) service
CARGO_WITH_ZIG := PATH="$(T)/lambda/bin:$$PATH" cargo

pip-ministack := ministack==1.5.33 aws-sam-translator==1.115.0 boto3==1.43.106 cryptography==51.0.1
pip-moto := 'moto[server]==5.2.7'
pip-aws := awscli==1.46.3
pip-sam := aws-sam-cli==1.170.0
pip-boto := boto3==1.43.106
pip-protoc := grpcio-tools==1.86.0
pip-lambda := cargo-lambda==1.9.2 cargo-zigbuild==0.24.1 ziglang==0.17.1
pip-lint := cfn-lint==1.64.0
pip-checkov := checkov==3.4.5
npm-cdk := aws-cdk@2.1149.0 aws-cdk-lib@2.278.0 constructs@10.8.1
conda-checks := actionlint=1.7.12 cargo-deny=0.19.0 shellcheck=0.11.0
conda-sbom := syft=1.44.0
conda-terragrunt := --no-deps terragrunt=1.0.6
conda-tofu := opentofu=1.11.5 terraform-provider-aws=6.46.0

# A tool's stamp file has the pinned version in its name, so that changing the version installs the tool again.
tool = $(foreach name,$(1),$(T)/$(name).$(firstword $(shell echo "$(pip-$(name))$(npm-$(name))$(conda-$(name))" | cksum)))
BED := $(call tool,ministack moto aws protoc lambda)

.PHONY: build check generate tools tofu lint-tools test test-terraform test-deploy-tools soak fuzz bench dist dist-build dist-pack demo emulator lint lint-without-clippy lambdas deploy deploy-code destroy

build: $(call tool,protoc)
	cargo build --workspace --locked

# These crates need no AWS SDK and no emulator. Without --workspace, Cargo does not build the others.
WITHOUT_SDK := $(addprefix --package deploywatch-,commands core engine events resources simulation)

check:
	cargo test --locked $(WITHOUT_SDK)

generate:
	UPDATE_EXPECT=1 cargo test --locked $(WITHOUT_SDK) --test it generate::

tools: $(BED)

# With OpenTofu and the AWS provider installed, `demo` plays an apply too.
tofu: $(call tool,tofu)

lint-tools: $(call tool,protoc lint checkov checks tofu)

$(UV):
	python3 -m venv $(T)/uv
	$(T)/uv/bin/pip install --quiet --disable-pip-version-check uv==0.13.15

$(call tool,ministack moto aws sam boto protoc lambda lint checkov): | $(UV)
	$(UV) venv --quiet --clear $(basename $@)
	$(UV) pip install --quiet --python $(basename $@) $(pip-$(notdir $(basename $@)))
	touch $@

$(call tool,checks sbom terragrunt tofu):
	mkdir -p $(T)
	micromamba create --quiet --yes --prefix $(basename $@) --channel conda-forge $(conda-$(notdir $(basename $@)))
	touch $@

$(call tool,cdk):
	npm install --silent --global --prefix $(basename $@) $(npm-cdk)
	touch $@

# The end-to-end tests mostly sleep, so more of them run at once than there are cores. The test of a large hub runs alone,
# because beside them its probe gets so little processor time that its calls time out.
test: build tools
	cargo test --workspace --locked -- --test-threads 8 --skip large_hub::
	cargo test --workspace --locked -- large_hub::

test-terraform: build tools $(call tool,tofu)
	cargo test --workspace --locked -- --ignored --test-threads 4 terraform:: terraform_apply::

test-deploy-tools: build tools $(call tool,cdk sam terragrunt tofu)
	cargo test --workspace --locked -- --ignored deploy_tools::

soak: build tools
	cargo run --release --locked --package deploywatch-simulation --bin soak -- $(DEPLOYMENTS) $(SEED)
	cargo test --workspace --locked -- --ignored --nocapture recovery::
	MONTH=100000 cargo test --workspace --locked -- stats::

$(T)/fuzz/bin/cargo-fuzz:
	cargo install --locked --version 0.13.2 --root $(T)/fuzz cargo-fuzz

# The project has no unsafe code, so fuzzing needs no sanitizer and runs on stable Rust.
fuzz: $(T)/fuzz/bin/cargo-fuzz
	cargo test --locked --package deploywatch-simulation parsers::
	for name in inbox words file; do \
		$< run --fuzz-dir tests/fuzz --sanitizer none $$name $(TARGET)/tmp/corpus/$$name \
			-- -max_total_time=$(FUZZ_SECONDS) -timeout=20 || exit; \
	done

bench: build tools lambdas $(call tool,boto tofu cdk)
	cargo run --release --locked --package deploywatch-simulation --bin measure
	cargo build --release --locked --package deploywatch
	ZIPS=$(abspath $(ZIPS)) $(TARGET)/debug/bench $(abspath $(TARGET))/release/deploywatch docs/concepts/lag.svg

dist: dist-build
	$(MAKE) dist-pack

# The SDK is most of each program's size, and its speed hardly matters beside the network, so it is optimized for size.
# A panic aborts, as under `cargo lambda`. That setting is not in Cargo.toml, because the soak catches a seed's panic.
DIST_PROFILE = --config 'profile.release.panic="abort"' $(foreach crate,$(shell grep -o '^aws-sdk-[a-z0-9]*' Cargo.toml), \
	--config 'profile.release.package.$(crate).opt-level="s"')

# One Cargo run builds every program, so that the SDK is compiled once for each processor.
dist-build: $(call tool,protoc lambda)
	rustup target add $(DIST_TARGETS)
	for target in $(DIST_TARGETS); do \
		$(CARGO_WITH_ZIG) zigbuild --release --locked $(DIST_PROFILE) --target $$target --package deploywatch \
			--package terraform-provider-deploywatch $(addprefix --package deploywatch-,$(FUNCTIONS)) || exit; \
	done

dist-pack: $(call tool,sbom)
	PATH="$(T)/sbom/bin:$$PATH" infra/dist.sh $(TARGET) dist $(DIST_TARGETS) $(MORE_TARGETS)

demo: build tools
	$(TARGET)/debug/demo

emulator: build tools
	@$(TARGET)/debug/emulator

lint: lint-without-clippy
	cargo clippy --workspace --all-targets --locked -- --deny warnings

lint-without-clippy: lint-tools
	cargo fmt --all --check
	cargo tree --locked --manifest-path tests/fuzz/Cargo.toml --depth 0
	$(T)/checks/bin/cargo-deny --locked check --config infra/deny.toml licenses sources
	$(T)/lint/bin/cfn-lint infra/template.yaml infra/member.yaml \
		$(addprefix infra/examples/,step-functions.yaml custom-resource.yaml subscriptions.yaml first-stack.yaml signal-queue.yaml kms-key.yaml)
	$(T)/checkov/bin/checkov --config-file infra/checkov.yaml
	$(T)/checks/bin/shellcheck .ci/run .ci/clippy tests/bin/aws infra/dist.sh infra/terraform/protoc infra/github-action/*.sh
	$(T)/checks/bin/actionlint infra/examples/github-workflow.yaml .github/workflows/*.yaml
	$(T)/tofu/bin/tofu fmt -check -recursive infra/terraform/examples tests/fixtures/terraform

# Without --lambda-dir the zips would land under CARGO_TARGET_DIR, and `deploy` would ship what an earlier build left.
lambdas: $(call tool,lambda)
	$(CARGO_WITH_ZIG) lambda build --release --locked --output-format zip --lambda-dir target/lambda \
		$(if $(filter arm64,$(ARCH)),--arm64,--x86-64) $(addprefix --package deploywatch-,$(FUNCTIONS))

CLI_BUILT := $(if $(DEPLOYWATCH),,build)
DEPLOYED_ARCH = $$($(SERVICE) status | sed -n 's/^Architecture = //p')
BUILD_ZIPS = $(if $(filter target/lambda,$(ZIPS)),$(MAKE) lambdas ARCH=$(or $(ARCH),$(DEPLOYED_ARCH)))
DEPLOY = $(SERVICE) deploy --yes --zips $(ZIPS) $(if $(ARCH),--architecture $(ARCH))

deploy: $(CLI_BUILT)
	$(BUILD_ZIPS)
	$(DEPLOY) --parameters $(PARAMETERS)

deploy-code: $(CLI_BUILT)
	$(BUILD_ZIPS)
	$(DEPLOY) --code-only

destroy: $(CLI_BUILT)
	$(SERVICE) destroy --yes $(if $(filter yes,$(DELETE_TABLE)),--delete-table)
