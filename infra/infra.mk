# The CDK app, and the local environment for those who have Docker. docs/deploying.md describes the targets.
FUNCTIONS := api follower cleanup sweeper worker
ARCH ?= arm64
LAMBDAS = dist/lambda/$(ARCH)
CONFIG_OR_EXAMPLE = $(or $(CONFIG),infra/tablemount.example.yaml)
CFN_LINT_VERSION := 1.58.0

CFN_LINT := dist/cfn-lint-$(CFN_LINT_VERSION)/bin/cfn-lint
CDK_CLI := infra/node_modules/.package-lock.json
COMPOSE := docker compose -f localstack/compose.yaml

# Enters infra/ with the pinned Node, which the CDK needs even when it is called from Go.
IN_INFRA = node="$$(go run ./test/tool node)"; export PATH="$$PWD/infra/node_modules/.bin:$${node%/*}:$$PATH" CDK_DISABLE_CLI_TELEMETRY=true; cd infra;
cdk_context = -c 'tablemount:config=$(abspath $(1))' -c 'tablemount:functions=$(abspath $(LAMBDAS))' -c tablemount:architecture=$(ARCH) $(CDK_FLAGS)

.PHONY: lambdas synth bootstrap deploy test-infra synth-localstack deploy-localstack down-localstack

lambdas: ## Build the functions into dist/lambda/ARCH
	@for function in $(FUNCTIONS); do \
		echo "$(LAMBDAS)/$$function/bootstrap"; \
		GOOS=linux GOARCH=$(ARCH) go build -tags lambda.norpc -ldflags '$(LDFLAGS)' -o $(LAMBDAS)/$$function/bootstrap ./functions/$$function; \
	done

$(CDK_CLI): infra/package-lock.json
	$(IN_INFRA) npm ci --no-audit --no-fund --no-update-notifier --ignore-scripts
	rm -r infra/node_modules/aws-cdk/lib/init-templates # its Go files do not parse, and ./... would find them

$(CFN_LINT):
	"$$(go run ./test/tool python)" -m venv --clear $(@D:/bin=)
	$(@D)/pip install --quiet --disable-pip-version-check cfn-lint==$(CFN_LINT_VERSION)

synth: lambdas $(CDK_CLI) ## Write the template to infra/cdk.out, from CONFIG or the example
	$(IN_INFRA) cdk synth --quiet --no-lookups $(call cdk_context,$(CONFIG_OR_EXAMPLE))

bootstrap: lambdas $(CDK_CLI) ## Prepare the AWS account and region for the CDK, once
	$(IN_INFRA) cdk bootstrap $(call cdk_context,$(CONFIG_OR_EXAMPLE))

deploy: $(CDK_CLI) ## Deploy to AWS with CONFIG, the service's YAML file
	$(if $(CONFIG),,$(error Name the service's configuration: make deploy CONFIG=tablemount.yaml))
	$(MAKE) lambdas
	$(IN_INFRA) cdk deploy --outputs-file ../dist/outputs.json $(call cdk_context,$(CONFIG))

test-infra: $(CFN_LINT) ## Lint the CDK app, and test its templates with assertions and cfn-lint
	lint="$$(go run ./test/tool golangci-lint)"; cd infra; go vet ./...; "$$lint" run ./...
	"$$(go run ./test/tool docker-compose)" -f localstack/compose.yaml config --quiet
	$(IN_INFRA) PATH="$(abspath $(dir $(CFN_LINT))):$$PATH" go test -count=1 -vet=off -timeout 20m ./...

# Containers run on the host's processor.
synth-localstack deploy-localstack: ARCH = $(shell go env GOHOSTARCH)
# cdklocal replaces every AWS variable but the endpoints, which `tablemount local env` sets.
ON_LOCALSTACK := unset AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3;
# It also empties what cdk.json may name in a real account.
LOCALSTACK_CONTEXT = $(call cdk_context,localstack/compose/tablemount.yaml) -c tablemount:localstack=http://localstack:4566 \
	-c tablemount:databaseSecret=tablemount/database -c tablemount:filesBucket=tablemount-files -c tablemount:installation=tablemount \
	$(foreach key,vpcId subnetIds securityGroupIds alarmTopicArn,-c tablemount:$(key)=)

synth-localstack: $(CDK_CLI) ## Write the template for LocalStack and `sam local`
	$(MAKE) lambdas ARCH=$(ARCH)
	$(IN_INFRA) cdk synth --quiet --no-lookups $(LOCALSTACK_CONTEXT)

deploy-localstack: $(CDK_CLI) ## With Docker: start Compose afresh, deploy to LocalStack and print a key
	$(MAKE) lambdas down-localstack ARCH=$(ARCH)
	$(COMPOSE) up --detach --wait
	$(IN_INFRA) $(ON_LOCALSTACK) cdklocal bootstrap $(LOCALSTACK_CONTEXT); cdklocal deploy --require-approval never $(LOCALSTACK_CONTEXT)
	$(COMPOSE) exec -T localstack bash /opt/tablemount/first-key.sh

down-localstack: ## With Docker: stop Compose and delete its data
	$(COMPOSE) down --volumes
