Name: AwaitPack
RunOrder: 2
Namespace: Pack
ActionTypeId: {Category: Invoke, Owner: AWS, Provider: Lambda, Version: "1"}
Configuration:
  FunctionName: deploywatch-gate
  UserParameters: '{"kind": "org-pack", "target": "cis", "timeout": "2h"}'
