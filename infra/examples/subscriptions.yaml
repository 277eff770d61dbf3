Parameters:
  SignalTopic: {Type: String}
  Queue: {Type: String, Description: The ARN of a queue that SNS and EventBridge may send to}

Resources:
  FailedPacks:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref SignalTopic
      Protocol: sqs
      Endpoint: !Ref Queue
      FilterPolicy:
        kind: [pack, org-pack]
        state: [failed, partially_failed]
        target: [{prefix: prod-}]

  RecordsToPublish:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [deploywatch]
        detail-type: [Deployment Action Required]
        detail:
          records:
            domains: [{suffix: .example.org}]
      Targets:
        - {Id: queue, Arn: !Ref Queue}
