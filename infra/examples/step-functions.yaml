Parameters:
  GateArn: {Type: String}

Resources:
  Release:
    Type: AWS::StepFunctions::StateMachine
    Properties:
      RoleArn: !GetAtt Role.Arn
      DefinitionString: !Sub |
        {
          "StartAt": "Await",
          "States": {
            "Await": {
              "Type": "Task",
              "Resource": "arn:${AWS::Partition}:states:::lambda:invoke.waitForTaskToken",
              "Parameters": {
                "FunctionName": "${GateArn}",
                "Payload": {
                  "task_token.$": "$$.Task.Token",
                  "kind": "org-pack",
                  "target.$": "$.pack",
                  "since.$": "$$.Execution.StartTime",
                  "grace": "10s",
                  "timeout": "2h"
                }
              },
              "Retry": [{
                "ErrorEquals": [
                  "Lambda.ServiceException",
                  "Lambda.AWSLambdaException",
                  "Lambda.SdkClientException",
                  "Lambda.ClientExecutionTimeoutException",
                  "Lambda.TooManyRequestsException"
                ],
                "IntervalSeconds": 2,
                "MaxAttempts": 8,
                "BackoffRate": 2
              }],
              "TimeoutSeconds": 7500,
              "End": true
            }
          }
        }

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: states.amazonaws.com}}]
      Policies:
        - PolicyName: gate
          PolicyDocument:
            Version: "2012-10-17"
            Statement: [{Effect: Allow, Action: lambda:InvokeFunction, Resource: !Ref GateArn}]

Outputs:
  StateMachine: {Value: !Ref Release}
