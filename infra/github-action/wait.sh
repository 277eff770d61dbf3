#!/usr/bin/env bash
# Turns the action's inputs into a command line. deploywatch itself writes the outputs and the summary.
set -euo pipefail

flags=()
for name in since operation for until regions account timeout grace max-failed ignore-account verify service \
  file from config-env terraform chdir release service-role role-arn member-role quiet-for call-as allow-unchanged require-change fail-fast logs; do
  variable="INPUT_$(tr 'a-z-' 'A-Z_' <<< "$name")"
  value="${!variable:-}"
  case "$name:$value" in
    "$name:" | require-change:false | fail-fast:false | logs:false) ;;
    allow-unchanged:false) [ "${INPUT_REQUIRE_CHANGE:-}" = true ] || flags+=(--require-change) ;;
    allow-unchanged:true | require-change:true | fail-fast:true | logs:true) flags+=("--$name") ;;
    *) flags+=("--$name=$value") ;;
  esac
done

# Adds the flag once for each line of its input that is not blank.
add_each_line() {
  while read -r line; do
    [ -z "$line" ] || flags+=("--$1=$line")
  done <<< "$2"
}
add_each_line tag "${INPUT_TAG:-}"
add_each_line label "${INPUT_LABEL:-}"
add_each_line allow-replace "${INPUT_ALLOW_REPLACE:-}"

read -r -d '' -a words <<< "${INPUT_KIND:-} ${INPUT_TARGET:-}" || true
if [ -n "${INPUT_RUN:-}" ]; then
  # deploywatch reads a deploy tool's flags, to watch the place that it deploys to, but it never reads a script. So one
  # call of such a tool is expanded here, as its own shell would expand it, and is passed on as words.
  call="${INPUT_RUN//\\$'\n'/ }"
  one_call=$'^ *(npx +)?(aws|cdk|sam|terraform|tofu|terragrunt) [^;&|<>()`#\n]*\n*$'
  if [[ $call =~ $one_call ]]; then
    set +u
    eval "set -- $call"
    exec deploywatch run ${words[@]+"${words[@]}"} ${flags[@]+"${flags[@]}"} -- "$@"
  fi
  exec deploywatch run ${words[@]+"${words[@]}"} ${flags[@]+"${flags[@]}"} -- bash -eo pipefail -c "$INPUT_RUN"
fi
exec deploywatch wait ${flags[@]+"${flags[@]}"} -- ${words[@]+"${words[@]}"}
