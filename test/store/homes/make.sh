#!/usr/bin/env bash
# Makes the home that test/store/homes.test.ts opens: `make.sh N` for format N, once, when that format is released.
# The archives are kept for ever. Their keys protect nothing.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$root"/examples/provider/* "$work"
cd "$work"
calor() { node "$root/dist/calor.js" "$@" --home home; }

cat >waiting.yaml <<'YAML'
heat_template_version: 2021-04-16
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  wait:
    type: OS::Heat::WaitCondition
    properties: {handle: {get_resource: handle}, count: 2, timeout: 3600}
outputs:
  data: {value: {get_attr: [wait, data]}}
YAML
cat >failing.yaml <<'YAML'
heat_template_version: 2021-04-16
parameters:
  fail: {type: boolean, default: true}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: 2, resource_def: {type: OS::Heat::TestResource, properties: {value: 'member %index%'}}}
  last: {type: OS::Heat::TestResource, depends_on: group, properties: {fail: {get_param: fail}}}
outputs:
  members: {value: {get_attr: [group, output]}}
YAML

calor up demo top.yaml -e env.yaml
calor snapshot create demo first
calor up demo top.yaml -e env.yaml -P name=api --yes
calor up gone top.yaml -e env.yaml
calor down gone --yes
if calor up failed failing.yaml; then exit 1; fi
calor up waiting waiting.yaml --no-wait
calor signal waiting handle --data '{"id": "early", "data": 1}'
calor outputs demo --json >home/outputs.json
date +%s000 >home/made-at
tar --owner=0 --group=0 --numeric-owner --exclude=lock.mdb --exclude=holder.json --exclude=habits.json \
  -czf "$here/format-$1.tar.gz" home
