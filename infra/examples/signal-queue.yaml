Description: A queue that receives the signals about the stack welcome, for docs/getting-started.md

Parameters:
  SignalTopic: {Type: String, Description: The service's output SignalTopic}

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: welcome-signals

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition: {ArnEquals: {aws:SourceArn: !Ref SignalTopic}}

  Subscription:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref SignalTopic
      Protocol: sqs
      Endpoint: !GetAtt Queue.Arn
      RawMessageDelivery: true
      FilterPolicy:
        target: [welcome]
