name: deploywatch
description: Wait for the true verdict on an AWS deployment

inputs:
  kind:
    # BEGIN GENERATED kind input
    description: pack, org-pack, stack, stack-set, certificate, request, org-rule, ecs-service, control-tower, provisioned-product, instance-refresh or codedeploy. An ARN needs none
    # END GENERATED
  target:
    description: Names, ARNs or patterns, separated by spaces. In a pattern, * matches anything and a leading ! excludes
  tag:
    description: Wait only for the stacks that have these tags, with one KEY=VALUE on each line
  from:
    description: Take the targets from this CDK cloud assembly or samconfig.toml. With run, it can be a Terraform plan, its JSON, or Terragrunt's folder of them
  config-env:
    description: The environment to read in samconfig.toml
  release:
    description: A name under which the service records and signals the verdict on all targets
  label:
    description: Labels for the report and the signals, with one KEY=VALUE on each line. The commit and the link to this run are added
  file:
    description: More targets, from a JSON or YAML list
  run:
    description: A deploy command for bash. The wait is then for what it begins. One call of aws, cdk, sam, terraform, tofu or terragrunt needs no target
  terraform:
    description: The program that reads a Terraform plan and its state, if run is a script
  chdir:
    description: The folder that this program works in
  allow-replace:
    description: The tainted resources that the plan may replace although they are healthy, with one address on each line
  since:
    description: Judge the operations that began at or after this time
  operation:
    description: Wait for the operation with this id or client request token
  for:
    description: Set to delete to wait until the resource has been deleted
  until:
    description: Set to records-ready to stop once all of a certificate's validation records are known
  regions:
    description: Each target in each of these regions, separated by commas
  account:
    description: The target's account
  timeout:
    description: Give up after this long
  grace:
    description: How long to wait for a matching operation to appear
  call-as:
    description: Set to self if only the account's own stack sets are meant
  max-failed:
    description: How many accounts or instances may fail, as N or N%
  ignore-account:
    description: Accounts whose failures do not count, separated by commas
  verify:
    description: A file to compare the result with
  service:
    description: The stack of a deployed service
  service-role:
    description: The ARN of a role to assume only to reach the service
  role-arn:
    description: The ARN of a role to assume first
  member-role:
    description: The role to assume in a target's account, if that is not the account of the credentials
  quiet-for:
    description: How long to wait for a further operation before a success is final
  allow-unchanged:
    description: Set to true to pass if no operation begins and the existing resource is healthy. With run that is the default, and false turns it off
  require-change:
    description: Set to true to fail if no operation begins. It is the same as setting allow-unchanged to false
  fail-fast:
    description: Set to true to stop as soon as failure is certain
  logs:
    description: Set to true to print the last log lines of what failed. They can hold secrets
  install-only:
    description: Set to true to put deploywatch on the path and wait for nothing. Do that before the step that gets AWS credentials

outputs:
  state:
    description: The state of the deployment. With several targets, it is the worst state
    value: ${{ steps.wait.outputs.state }}
  exit-code:
    description: deploywatch's exit code
    value: ${{ steps.wait.outputs.exit-code }}
  id:
    description: The deployment's id
    value: ${{ steps.wait.outputs.id }}
  operation:
    description: create, update, delete, import, renew or none
    value: ${{ steps.wait.outputs.operation }}
  summary:
    description: The verdict and its root cause, on one line
    value: ${{ steps.wait.outputs.summary }}
  report:
    description: The report, as JSON
    value: ${{ steps.wait.outputs.report }}

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" download'
    - id: find
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" key >> "$GITHUB_OUTPUT"'
    - if: steps.find.outputs.key
      uses: actions/cache@9255dc7a253b0ccc959486e2bca901246202afeb # v5.0.1
      with:
        path: ${{ runner.temp }}/deploywatch
        key: ${{ steps.find.outputs.key }}
    - if: steps.find.outputs.key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh" build'
    - id: wait
      if: inputs.install-only != 'true'
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/wait.sh"
      # Inputs are passed as environment variables, so that the shell never interprets them.
      env:
        INPUT_KIND: ${{ inputs.kind }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_CONFIG_ENV: ${{ inputs.config-env }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_TERRAFORM: ${{ inputs.terraform }}
        INPUT_CHDIR: ${{ inputs.chdir }}
        INPUT_ALLOW_REPLACE: ${{ inputs.allow-replace }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_OPERATION: ${{ inputs.operation }}
        INPUT_FOR: ${{ inputs.for }}
        INPUT_UNTIL: ${{ inputs.until }}
        INPUT_REGIONS: ${{ inputs.regions }}
        INPUT_ACCOUNT: ${{ inputs.account }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_GRACE: ${{ inputs.grace }}
        INPUT_CALL_AS: ${{ inputs.call-as }}
        INPUT_MAX_FAILED: ${{ inputs.max-failed }}
        INPUT_IGNORE_ACCOUNT: ${{ inputs.ignore-account }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_SERVICE: ${{ inputs.service }}
        INPUT_SERVICE_ROLE: ${{ inputs.service-role }}
        INPUT_ROLE_ARN: ${{ inputs.role-arn }}
        INPUT_MEMBER_ROLE: ${{ inputs.member-role }}
        INPUT_QUIET_FOR: ${{ inputs.quiet-for }}
        INPUT_REQUIRE_CHANGE: ${{ inputs.require-change }}
        INPUT_ALLOW_UNCHANGED: ${{ inputs.allow-unchanged }}
        INPUT_FAIL_FAST: ${{ inputs.fail-fast }}
        INPUT_LOGS: ${{ inputs.logs }}
