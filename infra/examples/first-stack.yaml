Description: The stack that docs/getting-started.md deploys. It holds one SSM parameter, which costs nothing

Parameters:
  Name: {Type: String, Default: /deploywatch/hello}

Resources:
  Message:
    Type: AWS::SSM::Parameter
    Properties:
      Name: !Ref Name
      Type: String
      Value: Hello

Outputs:
  ParameterName: {Value: !Ref Message}
