Parameters:
  GateArn: {Type: String}
  StackSetName: {Type: String}
  Release: {Type: String, Default: "1"}
  Limit: {Type: Number, Default: 3600}

Resources:
  # Give it DependsOn for the resource that begins the deployment, if that is in this template.
  Deployed:
    Type: Custom::Deploywatch
    Properties:
      ServiceToken: !Ref GateArn
      ServiceTimeout: !Ref Limit
      Kind: stack-set
      Target: !Ref StackSetName
      # CloudFormation calls the gate again only when a property changes.
      Triggers: [!Ref Release]

Outputs:
  Summary: {Value: !GetAtt Deployed.Summary}
