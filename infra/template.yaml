AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: deploywatch tracks deployments and signals how they ended

Parameters:
  TrackedKinds:
    Type: String
    # BEGIN GENERATED tracked kinds
    Default: all
    AllowedPattern: ^( *(all|pack|org-pack|stack|stack-set|certificate|request|org-rule|ecs-service|control-tower|provisioned-product|instance-refresh|codedeploy) *(,|$))*$
    # END GENERATED
    Description: The kinds whose deployments are tracked and signalled even if nobody waits for them. Anybody can still wait for the other kinds
  TrackedNames:
    Type: String
    Default: "*"
    MaxLength: 1000
    Description: The names that are tracked even if nobody waits for them, as comma-separated patterns with *. A leading ! excludes
  MemberAccounts:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(\d{12})?$
    Description: Up to 200 other accounts to watch. With this list, no account outside it is watched
  OrganizationId:
    Type: String
    Default: ""
    AllowedPattern: ^(o-[a-z0-9]{10,32})?$
    Description: The organization whose accounts may be watched
  MemberRoleName:
    Type: String
    Default: deploywatch-member
    AllowedPattern: ^[\w+=,.@-]{1,64}$
    Description: The role that the member template makes in each account
  MemberRolePath:
    Type: String
    Default: /
    AllowedPattern: ^/([\w+=,.@-]+/)*$
    Description: The IAM path of that role
  ClientPrincipals:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(arn:[\w-]+:iam::(\d{12}|\*):\S+)?$
    Description: ARN patterns of the roles, in the watched accounts, that may assume the client role. Without any, there is no client role
  SubscriberAccounts:
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: ^(\d{12})?$
    Description: Other accounts that may subscribe to the signals
  SubscriberOrganizationId:
    Type: String
    Default: ""
    AllowedPattern: ^(o-[a-z0-9]{10,32})?$
    Description: An organization whose accounts may all subscribe to the signals
  StackOutputs:
    Type: String
    Default: omit
    AllowedValues: [include, omit]
    Description: Whether stored reports and signals carry the outputs of stacks and provisioned products. CloudFormation does not mask a secret in an output
  LabelTags:
    Type: String
    Default: ""
    AllowedPattern: ^( *[\w.:/-]{1,64} *(,|$)){0,10}$
    Description: The keys of up to 10 stack tags, separated by commas, that become labels in reports and signals
  SlowAfter:
    Type: String
    Default: ""
    AllowedPattern: ^( *(usual|[1-9]\d{0,3}[smhd]) *(,|$)){0,2}$
    Description: When a running deployment is signalled as slow. Give a time such as 45m, the word usual for far past its usual duration, or both with a comma
  MessageStates:
    Type: String
    Default: all
    AllowedPattern: ^( *(all|succeeded|failed|partially_failed|cancelled|superseded|not_found|expired|action_required) *(,|$))*$
    Description: The states, separated by commas, for which the mail and chat topics get a message
  PermissionsBoundary:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[\w-]+:iam::(\d{12}|aws):policy/.+)?$
    Description: The ARN of a policy to set as the permissions boundary of every role
  RolePath:
    Type: String
    Default: /
    AllowedPattern: ^/([\w+=,.@-]+/)*$
    Description: The IAM path of every role and policy. Changing it replaces them
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[\w-]+:kms:[a-z0-9-]+:\d{12}:key/.+)?$
    Description: The ARN of your own KMS key for the tables, queues, topics and logs. Without one, they use AWS's keys
  ProbeConcurrency:
    Type: Number
    Default: 50
    AllowedValues: [2, 3, 5, 10, 25, 50, 100, 250, 1000]
    Description: The most copies of the probe function that run at once. Lower it in an account with a small Lambda quota
  SignalBus:
    Type: String
    Default: default
    Description: The name of the existing event bus that gets the signals
  RetentionDays:
    Type: Number
    Default: 90
    MinValue: 8
    MaxValue: 3650
    Description: How long a deployment's record is kept
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]
    Description: How long logs are kept
  AlarmTopic:
    Type: String
    Default: ""
    Description: The ARN of an SNS topic for the alarms. CloudWatch cannot publish to one that is encrypted with the key aws/sns
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    Description: x86_64 or arm64
  ExtraResponseOrigin:
    Type: String
    Default: ""
    AllowedPattern: ^(https?://[\w.:-]+)?$
    Description: Only for emulators. An origin, besides CloudFormation's own, to which the responses of custom resources may be sent

Mappings:
  # Ref gives a number as text. CloudFormation converts it where a number is needed, but the emulator ministack does not.
  Numbers:
    Of: {"2": 2, "3": 3, "5": 5, "10": 10, "25": 25, "50": 50, "100": 100, "250": 250, "1000": 1000}
    UpToTen: {"2": 2, "3": 3, "5": 5, "10": 10, "25": 10, "50": 10, "100": 10, "250": 10, "1000": 10}

Conditions:
  HasMembers: !Not [!Equals [!Join ["", !Ref MemberAccounts], ""]]
  HasOrganization: !Not [!Equals [!Ref OrganizationId, ""]]
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopic, ""]]
  HasClientRole: !Not [!Equals [!Select [0, !Ref ClientPrincipals], ""]]
  HasSubscriberAccounts: !Not [!Equals [!Select [0, !Ref SubscriberAccounts], ""]]
  HasSubscriberOrganization: !Not [!Equals [!Ref SubscriberOrganizationId, ""]]
  HasOtherSubscribers: !Or [!Condition HasSubscriberAccounts, !Condition HasSubscriberOrganization]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundary, ""]]
  # The default path is left unset, because CloudFormation replaces a role or policy whose Path property changes.
  HasRolePath: !Not [!Equals [!Ref RolePath, /]]
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  ServesOthers: !Or [!Condition HasMembers, !Condition HasOrganization]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 256
    Environment:
      Variables:
        SERVICE: !Ref Table
        HOME_ACCOUNT: !Ref AWS::AccountId
        RETENTION_DAYS: !Ref RetentionDays

Resources:
  # Clients find the table and the queues by the stack's name. With SSEEnabled false, a table is encrypted with a key
  # that AWS owns. The key aws/dynamodb may not exist yet in a new account, and an update that removes SSESpecification
  # can fail.
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Ref AWS::StackName
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: lane, AttributeType: S}
        - {AttributeName: moment, AttributeType: "N"}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: lanes
          KeySchema:
            - {AttributeName: lane, KeyType: HASH}
            - {AttributeName: moment, KeyType: RANGE}
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [brief]}
      StreamSpecification: {StreamViewType: NEW_IMAGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: !If [HasKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}, {SSEEnabled: false}]

  # Holds task tokens, response URLs, and outputs for the gate's waiters. They are secrets, so clients cannot read this table.
  CallbackTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: !If [HasKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}, {SSEEnabled: false}]

  Signals:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub ${AWS::StackName}-signals
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  # The same signals as readable text, for email subscriptions.
  Mail:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub ${AWS::StackName}-mail
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  # The same signals as custom notifications, for Amazon Q Developer in chat applications.
  Chat:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub ${AWS::StackName}-chat
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  SubscriberPolicy:
    Type: AWS::SNS::TopicPolicy
    Condition: HasOtherSubscribers
    Properties:
      Topics: [!Ref Signals]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If
            - HasSubscriberAccounts
            - Sid: Accounts
              Effect: Allow
              Principal: {AWS: !Ref SubscriberAccounts}
              Action: sns:Subscribe
              Resource: !Ref Signals
            - !Ref AWS::NoValue
          - !If
            - HasSubscriberOrganization
            - Sid: Organization
              Effect: Allow
              Principal: {AWS: "*"}
              Action: sns:Subscribe
              Resource: !Ref Signals
              Condition:
                StringEquals: {aws:PrincipalOrgID: !Ref SubscriberOrganizationId}
            - !Ref AWS::NoValue

  # Lets the functions use your KMS key, but only through the services that store their data.
  KeyUserPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasKey
    Properties:
      Path: !Ref RolePath
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:Decrypt, kms:GenerateDataKey]
            Resource: !Ref KmsKeyArn
            Condition:
              StringLike: {kms:ViaService: [dynamodb.*, sns.*, sqs.*]}

  Inbox:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-inbox
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      VisibilityTimeout: 60 # Six times ingest's timeout.
      RedrivePolicy: {deadLetterTargetArn: !GetAtt InboxDead.Arn, maxReceiveCount: 5}

  InboxDead:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-inbox-dead
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  Timers:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-timers
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      # Six times probe's timeout. A lost look does not wait this long: the sweep sends its timer again.
      VisibilityTimeout: 5400
      RedrivePolicy: {deadLetterTargetArn: !GetAtt TimersDead.Arn, maxReceiveCount: 5}

  TimersDead:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: !Sub ${AWS::StackName}-timers-dead
      SqsManagedSseEnabled: !If [HasKey, !Ref AWS::NoValue, true]
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      MessageRetentionPeriod: 1209600

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Inbox, !Ref InboxDead, !Ref Timers]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: [events.amazonaws.com, sns.amazonaws.com]}
            Action: sqs:SendMessage
            Resource: !Sub arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:${AWS::StackName}-*
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !GetAtt StatusRule.Arn
                  - !GetAtt CallRule.Arn
                  - !GetAtt MemberRule.Arn
                  - !GetAtt MinuteRule.Arn
                  - !Ref StackNotifications

  # A topic to give in a stack's NotificationARNs.
  StackNotifications:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub ${AWS::StackName}-stacks
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  StackSubscription:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Ref StackNotifications
      Protocol: sqs
      Endpoint: !GetAtt Inbox.Arn
      RawMessageDelivery: true

  StatusRule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        # BEGIN GENERATED status events
        source: [aws.acm, aws.autoscaling, aws.cloudformation, aws.codedeploy, aws.ecs]
        detail-type:
          - CloudFormation Stack Status Change
          - CloudFormation StackSet Status Change
          - CloudFormation StackSet Operation Status Change
          - ACM Certificate Available
          - ACM Certificate Renewal Action Required
          - ACM Certificate Expired
          - ACM Certificate Revoked
          - ECS Deployment State Change
          - ECS Hook State Change
          - EC2 Auto Scaling Instance Refresh Started
          - EC2 Auto Scaling Instance Refresh Succeeded
          - EC2 Auto Scaling Instance Refresh Failed
          - EC2 Auto Scaling Instance Refresh Cancelled
          - EC2 Auto Scaling Instance Refresh Rollback Started
          - EC2 Auto Scaling Instance Refresh Rollback Succeeded
          - EC2 Auto Scaling Instance Refresh Rollback Failed
          - CodeDeploy Deployment State-change Notification
        # END GENERATED
      Targets:
        - {Id: inbox, Arn: !GetAtt Inbox.Arn, DeadLetterConfig: {Arn: !GetAtt InboxDead.Arn}}

  CallRule:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        # BEGIN GENERATED API calls
        source: [aws.acm, aws.cloudcontrolapi, aws.cloudformation, aws.config, aws.controltower, aws.ecs, aws.servicecatalog]
        detail-type: [AWS API Call via CloudTrail]
        detail:
          eventName:
            - PutConformancePack
            - DeleteConformancePack
            - PutOrganizationConformancePack
            - DeleteOrganizationConformancePack
            - CreateStackInstances
            - UpdateStackInstances
            - DeleteStackInstances
            - UpdateStackSet
            - ImportStacksToStackSet
            - StopStackSetOperation
            - DeleteStackSet
            - RequestCertificate
            - ImportCertificate
            - RenewCertificate
            - UpdateCertificateOptions
            - DeleteCertificate
            - CreateResource
            - UpdateResource
            - DeleteResource
            - CancelResourceRequest
            - PutOrganizationConfigRule
            - DeleteOrganizationConfigRule
            - DeleteService
            - DeleteExpressGatewayService
            - CreateLandingZone
            - UpdateLandingZone
            - ResetLandingZone
            - DeleteLandingZone
            - EnableControl
            - UpdateEnabledControl
            - ResetEnabledControl
            - DisableControl
            - EnableBaseline
            - UpdateEnabledBaseline
            - ResetEnabledBaseline
            - DisableBaseline
            - ProvisionProduct
            - UpdateProvisionedProduct
            - TerminateProvisionedProduct
            - ExecuteProvisionedProductPlan
            - ImportAsProvisionedProduct
        # END GENERATED
      Targets:
        - {Id: inbox, Arn: !GetAtt Inbox.Arn, DeadLetterConfig: {Arn: !GetAtt InboxDead.Arn}}

  MemberBus:
    Type: AWS::Events::EventBus
    Properties:
      Name: !Sub ${AWS::StackName}-members
      Policy: !If
        - ServesOthers
        - Version: "2012-10-17"
          Statement:
            - Sid: Members
              Effect: Allow
              Principal: "*"
              Action: events:PutEvents
              Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${AWS::StackName}-members
              Condition:
                StringEquals:
                  aws:PrincipalOrgID: !If [HasOrganization, !Ref OrganizationId, !Ref AWS::NoValue]
                  aws:PrincipalAccount: !If [HasMembers, !Ref MemberAccounts, !Ref AWS::NoValue]
        - !Ref AWS::NoValue

  # Only AWS can send an event whose source begins with "aws.".
  MemberRule:
    Type: AWS::Events::Rule
    Properties:
      EventBusName: !Ref MemberBus
      EventPattern:
        # BEGIN GENERATED member sources
        source: [aws.acm, aws.autoscaling, aws.cloudcontrolapi, aws.cloudformation, aws.codedeploy, aws.config, aws.controltower, aws.ecs, aws.servicecatalog, aws.events]
        # END GENERATED
      Targets:
        - {Id: inbox, Arn: !GetAtt Inbox.Arn, DeadLetterConfig: {Arn: !GetAtt InboxDead.Arn}}

  MinuteRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Discovers deployments, and retries lost timers and undelivered signals
      ScheduleExpression: rate(1 minute)
      Targets:
        - {Id: discover, Arn: !GetAtt Inbox.Arn}
        - {Id: looks, Arn: !GetAtt Timers.Arn, Input: '"sweep"'}
        - {Id: signals, Arn: !GetAtt Notify.Arn}

  MinutePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Notify
      Action: lambda:InvokeFunction
      Principal: events.amazonaws.com
      SourceArn: !GetAtt MinuteRule.Arn

  Ingest:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-ingest
      Description: Takes events and waiters from the inbox, and schedules reads
      CodeUri: ../target/lambda/ingest/bootstrap.zip
      Role: !GetAtt IngestRole.Arn
      Timeout: 10
      Environment:
        Variables:
          TIMER_QUEUE: !Ref Timers
          DEAD_LETTER_QUEUE: !Ref InboxDead
          TRACKED_KINDS: !Ref TrackedKinds
          TRACKED_NAMES: !Ref TrackedNames
          MEMBER_ACCOUNTS: !Join [",", !Ref MemberAccounts]
          ORGANIZATION_ID: !Ref OrganizationId
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt Inbox.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !FindInMap [Numbers, UpToTen, !Ref ProbeConcurrency]}

  IngestLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-ingest
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  IngestRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUserPolicy], !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: ingest
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt IngestLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt Inbox.Arn
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: [!GetAtt Timers.Arn, !GetAtt InboxDead.Arn]

  Probe:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-probe
      Description: Reads a watched resource, and stores the verdict
      CodeUri: ../target/lambda/probe/bootstrap.zip
      Role: !GetAtt ProbeRole.Arn
      Timeout: 900
      # Each look sends the message that starts the next. Lambda would stop that as a recursive loop after 16
      # invocations.
      RecursiveLoop: Allow
      Environment:
        Variables:
          TIMER_QUEUE: !Ref Timers
          CALLBACK_TABLE: !Ref CallbackTable
          TRACKED_KINDS: !Ref TrackedKinds
          TRACKED_NAMES: !Ref TrackedNames
          MEMBER_ACCOUNTS: !Join [",", !Ref MemberAccounts]
          ORGANIZATION_ID: !Ref OrganizationId
          MEMBER_ROLE: !Ref MemberRoleName
          MEMBER_ROLE_PATH: !Ref MemberRolePath
          STACK_OUTPUTS: !Ref StackOutputs
          LABEL_TAGS: !Ref LabelTags
          SLOW_AFTER: !Ref SlowAfter
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt Timers.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !FindInMap [Numbers, Of, !Ref ProbeConcurrency]}

  ProbeLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-probe
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  # Members trust this role by its name, so its logical id must not change.
  ProbeRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUserPolicy], !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: probe
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ProbeLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [dynamodb:Query]
                Resource: !Sub ${Table.Arn}/index/lanes
              - Effect: Allow
                Action: [dynamodb:PutItem]
                Resource: !GetAtt CallbackTable.Arn
                Condition:
                  ForAllValues:StringLike: {dynamodb:LeadingKeys: ["outputs#*"]}
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes, sqs:SendMessage]
                Resource: !GetAtt Timers.Arn
              - Sid: ReadWhatIsWatched
                Effect: Allow
                Action:
                  # BEGIN GENERATED read actions
                  - acm:DescribeCertificate
                  - acm:ListCertificateDomainValidations
                  - acm:ListCertificates
                  - apprunner:DescribeService
                  - autoscaling:DescribeAutoScalingGroups
                  - autoscaling:DescribeInstanceRefreshes
                  - autoscaling:DescribeScalingActivities
                  - cloudformation:DescribeEvents
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStackInstance
                  - cloudformation:DescribeStackResource
                  - cloudformation:DescribeStackSet
                  - cloudformation:DescribeStackSetOperation
                  - cloudformation:DescribeStacks
                  - cloudformation:GetHookResult
                  - cloudformation:GetResource
                  - cloudformation:GetResourceRequestStatus
                  - cloudformation:ListResourceRequests
                  - cloudformation:ListStackInstances
                  - cloudformation:ListStackResources
                  - cloudformation:ListStackSetAutoDeploymentTargets
                  - cloudformation:ListStackSetOperationResults
                  - cloudformation:ListStackSetOperations
                  - cloudformation:ListStackSets
                  - cloudformation:ListStacks
                  - codedeploy:BatchGetDeploymentGroups
                  - codedeploy:BatchGetDeploymentTargets
                  - codedeploy:BatchGetDeployments
                  - codedeploy:GetDeployment
                  - codedeploy:ListApplications
                  - codedeploy:ListDeploymentGroups
                  - codedeploy:ListDeploymentTargets
                  - codedeploy:ListDeployments
                  - config:DescribeConformancePackStatus
                  - config:DescribeOrganizationConfigRuleStatuses
                  - config:DescribeOrganizationConfigRules
                  - config:DescribeOrganizationConformancePackStatuses
                  - config:DescribeOrganizationConformancePacks
                  - config:GetOrganizationConfigRuleDetailedStatus
                  - config:GetOrganizationConformancePackDetailedStatus
                  - controltower:GetBaselineOperation
                  - controltower:GetControlOperation
                  - controltower:GetLandingZoneOperation
                  - controltower:ListControlOperations
                  - controltower:ListEnabledBaselines
                  - controltower:ListLandingZoneOperations
                  - ecs:DescribeCapacityProviders
                  - ecs:DescribeServiceDeployments
                  - ecs:DescribeServiceRevisions
                  - ecs:DescribeServices
                  - ecs:DescribeTaskDefinition
                  - ecs:DescribeTasks
                  - ecs:ListClusters
                  - ecs:ListServiceDeployments
                  - ecs:ListServices
                  - ecs:ListTasks
                  - elasticache:DescribeReplicationGroups
                  - elasticache:ListTagsForResource
                  - organizations:DescribeOrganization
                  - organizations:ListAccounts
                  - organizations:ListDelegatedAdministrators
                  - servicecatalog:DescribeProvisionedProduct
                  - servicecatalog:DescribeRecord
                  - servicecatalog:ListRecordHistory
                  - servicecatalog:ListStackInstancesForProvisionedProduct
                  - servicecatalog:ScanProvisionedProducts
                  # END GENERATED
                Resource: "*"
              - !If
                - ServesOthers
                - Effect: Allow
                  Action: sts:AssumeRole
                  Resource: !Sub arn:${AWS::Partition}:iam::*:role${MemberRolePath}${MemberRoleName}
                  Condition: !If
                    - HasOrganization
                    - StringEquals: {aws:ResourceOrgID: !Ref OrganizationId}
                    - StringEquals: {aws:ResourceAccount: !Ref MemberAccounts}
                - !Ref AWS::NoValue

  Notify:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-notify
      Description: Delivers signals and callbacks
      CodeUri: ../target/lambda/notify/bootstrap.zip
      Role: !GetAtt NotifyRole.Arn
      Timeout: 120
      Environment:
        Variables:
          TOPIC: !Ref Signals
          MAIL_TOPIC: !Ref Mail
          CHAT_TOPIC: !Ref Chat
          MESSAGE_STATES: !Ref MessageStates
          BUS: !Ref SignalBus
          CALLBACK_TABLE: !Ref CallbackTable
          EXTRA_RESPONSE_ORIGIN: !Ref ExtraResponseOrigin
      Events:
        Stream:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt Table.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: 25
            FunctionResponseTypes: [ReportBatchItemFailures]
            # If the stream gives up on a record, its entry stays in the table, and the sweep delivers it.
            MaximumRetryAttempts: 2
            FilterCriteria:
              Filters:
                - Pattern: '{"dynamodb": {"NewImage": {"fresh": {"S": ["yes"]}}}}'

  NotifyLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-notify
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  NotifyRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUserPolicy], !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: notify
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt NotifyLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [dynamodb:Query]
                Resource: !Sub ${Table.Arn}/index/lanes
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator]
                Resource: !GetAtt Table.StreamArn
              - Effect: Allow
                Action: [dynamodb:GetItem]
                Resource: !GetAtt CallbackTable.Arn
              - Effect: Allow
                Action: [sns:Publish]
                Resource: [!Ref Signals, !Ref Mail, !Ref Chat]
              - Effect: Allow
                Action: [events:PutEvents]
                Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${SignalBus}
              - Effect: Allow
                Action: [dynamodb:ListStreams, states:SendTaskSuccess, states:SendTaskFailure]
                Resource: "*"

  Gate:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-gate
      Description: Lets Step Functions, CodePipeline, CloudFormation and plain invokes wait
      CodeUri: ../target/lambda/gate/bootstrap.zip
      Role: !GetAtt GateRole.Arn
      Timeout: 900
      Environment:
        Variables:
          TIMER_QUEUE: !Ref Timers
          CALLBACK_TABLE: !Ref CallbackTable
          MEMBER_ACCOUNTS: !Join [",", !Ref MemberAccounts]
          ORGANIZATION_ID: !Ref OrganizationId
          EXTRA_RESPONSE_ORIGIN: !Ref ExtraResponseOrigin

  GateLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /aws/lambda/${AWS::StackName}-gate
      RetentionInDays: !Ref LogRetentionDays
      KmsKeyId: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]

  GateRole:
    Type: AWS::IAM::Role
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: !If [HasKey, [!Ref KeyUserPolicy], !Ref AWS::NoValue]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: gate
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt GateLogs.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: [dynamodb:PutItem]
                Resource: !GetAtt CallbackTable.Arn
              - Effect: Allow
                Action: [dynamodb:GetItem]
                Resource: !GetAtt CallbackTable.Arn
                Condition:
                  ForAllValues:StringLike: {dynamodb:LeadingKeys: ["outputs#*"]}
              - Effect: Allow
                Action: [sqs:SendMessage]
                Resource: !GetAtt Timers.Arn
              - Effect: Allow
                Action: [cloudformation:DescribeStacks]
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/*
              - Effect: Allow
                Action: [codepipeline:ListActionExecutions]
                Resource: !Sub arn:${AWS::Partition}:codepipeline:${AWS::Region}:${AWS::AccountId}:*
              - Effect: Allow
                Action: [codepipeline:GetJobDetails, codepipeline:PutJobSuccessResult, codepipeline:PutJobFailureResult]
                Resource: "*"

  # All that the CLI and the Terraform provider need.
  WaitPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Register with deploywatch and read its verdicts, without invoking the gate
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:GetQueueUrl, sqs:SendMessage]
            Resource: !GetAtt Inbox.Arn
          - Effect: Allow
            Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes]
            Resource: [!GetAtt InboxDead.Arn, !GetAtt TimersDead.Arn]
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query]
            Resource:
              - !GetAtt Table.Arn
              - !Sub ${Table.Arn}/index/lanes
          - Effect: Allow
            Action: [cloudformation:DescribeStacks, events:DescribeEventBus, sns:ListSubscriptionsByTopic]
            Resource:
              - !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/${AWS::StackName}/*
              - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${SignalBus}
              - !Ref Signals
              - !Ref Mail
              - !Ref Chat
          - !If [HasAlarmTopic, {Effect: Allow, Action: sns:GetTopicAttributes, Resource: !Ref AlarmTopic}, !Ref AWS::NoValue]
          - !If
            - HasKey
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Ref KmsKeyArn
              Condition:
                StringLike: {kms:ViaService: [dynamodb.*, sqs.*]}
            - !Ref AWS::NoValue

  # The same, and invoking the gate. Whoever has this and a Step Functions task token can have the gate answer that task.
  ClientPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Register with deploywatch and read its verdicts
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:GetQueueUrl, sqs:SendMessage]
            Resource: !GetAtt Inbox.Arn
          - Effect: Allow
            Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes]
            Resource: [!GetAtt InboxDead.Arn, !GetAtt TimersDead.Arn]
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query]
            Resource:
              - !GetAtt Table.Arn
              - !Sub ${Table.Arn}/index/lanes
          - Effect: Allow
            Action: [cloudformation:DescribeStacks, events:DescribeEventBus, sns:ListSubscriptionsByTopic]
            Resource:
              - !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/${AWS::StackName}/*
              - !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/${SignalBus}
              - !Ref Signals
              - !Ref Mail
              - !Ref Chat
          - !If [HasAlarmTopic, {Effect: Allow, Action: sns:GetTopicAttributes, Resource: !Ref AlarmTopic}, !Ref AWS::NoValue]
          - !If
            - HasKey
            - Effect: Allow
              Action: [kms:Decrypt, kms:GenerateDataKey]
              Resource: !Ref KmsKeyArn
              Condition:
                StringLike: {kms:ViaService: [dynamodb.*, sqs.*]}
            - !Ref AWS::NoValue
          - Effect: Allow
            Action: [lambda:InvokeFunction]
            Resource: !GetAtt Gate.Arn

  ClientRole:
    Type: AWS::IAM::Role
    Condition: HasClientRole
    Metadata:
      checkov:
        skip:
          - id: CKV_AWS_60
            comment: IAM has no principal for an organization, so the conditions name the organization or the accounts
    Properties:
      Description: Pipelines in the watched accounts assume this role to wait through deploywatch
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If [HasBoundary, !Ref PermissionsBoundary, !Ref AWS::NoValue]
      ManagedPolicyArns: [!Ref WaitPolicy]
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {AWS: "*"}
            Condition:
              ArnLike: {aws:PrincipalArn: !Ref ClientPrincipals}
              StringEquals: !If
                - ServesOthers
                - aws:PrincipalOrgID: !If [HasOrganization, !Ref OrganizationId, !Ref AWS::NoValue]
                  aws:PrincipalAccount: !If [HasMembers, !Ref MemberAccounts, !Ref AWS::NoValue]
                - aws:PrincipalAccount: !Ref AWS::AccountId

  RedrivePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Run deploywatch redrive, beside the client policy
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:GetQueueUrl, sqs:SendMessage]
            Resource: !GetAtt Timers.Arn
          - Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:ChangeMessageVisibility]
            Resource: [!GetAtt InboxDead.Arn, !GetAtt TimersDead.Arn]

  InboxDeadAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Events or registrations could not be processed. Fix the cause, then run deploywatch redrive
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt InboxDead.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  TimersDeadAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Timer messages keep failing. Fix the cause, then run deploywatch redrive
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt TimersDead.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  OverdueAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Scheduled reads of watched resources have been late for ten minutes
      Namespace: deploywatch
      MetricName: OverdueLooks
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  StalledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The probe function is not taking timer messages, so no resource is being read
      Namespace: AWS/SQS
      MetricName: NumberOfMessagesDeleted
      Dimensions: [{Name: QueueName, Value: !GetAtt Timers.QueueName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  InboxStalledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message has waited in the inbox for five minutes. Check that the trigger of the ingest function is on
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Inbox.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  # A failing look or listing is repeated at least every five minutes, so each of these periods holds a failure.
  FailedLooksAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Reads of a watched resource have been failing for half an hour. The logs of the probe function say which
      Namespace: deploywatch
      MetricName: FailedLooks
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 600
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  FailedListingsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: For half an hour, discovery has been throttled or unable to assume the role of an account. Run deploywatch doctor --organization
      Namespace: deploywatch
      MetricName: FailedListings
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 600
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  UnstoredLooksAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The probe function has been unable to write to the table for ten minutes
      Namespace: deploywatch
      MetricName: UnstoredLooks
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  # The notify function emits the next two metrics every minute, so missing data means that it is not running.
  UndeliveredAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A signal or callback has been undelivered for ten minutes, or the notify function is not running
      Namespace: deploywatch
      MetricName: OldestUndeliveredSeconds
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: breaching
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  GivenUpAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A signal or callback failed for 24 hours and is no longer retried. Fix the cause, then run deploywatch redrive
      Namespace: deploywatch
      MetricName: GivenUpDeliveries
      Dimensions: [{Name: Service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: ignore
      AlarmActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]
      OKActions: !If [HasAlarmTopic, [!Ref AlarmTopic], []]

  # In a metric, "." repeats the value above it.
  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Looks", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["deploywatch", "Looks", "Service", "${AWS::StackName}"],
              [".", "FailedLooks", ".", "."],
              [".", "UnstoredLooks", ".", "."],
              [".", "FailedListings", ".", "."],
              [".", "UnreadableSchedules", ".", "."],
              [".", "OverdueLooks", ".", "."],
              [".", "ReadCalls", ".", "."]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Signals and callbacks", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["deploywatch", "Delivered", "Service", "${AWS::StackName}"],
              [".", "Postponed", ".", "."],
              [".", "Discarded", ".", "."],
              [".", "GivenUp", ".", "."]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Queued messages", "region": "${AWS::Region}", "stat": "Maximum", "period": 60, "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${AWS::StackName}-inbox"],
              [".", ".", ".", "${AWS::StackName}-timers"],
              [".", ".", ".", "${AWS::StackName}-inbox-dead"],
              [".", ".", ".", "${AWS::StackName}-timers-dead"]]}},
          {"type": "metric", "width": 12, "height": 6, "properties": {
            "title": "Function errors", "region": "${AWS::Region}", "stat": "Sum", "period": 60, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${AWS::StackName}-ingest"],
              [".", ".", ".", "${AWS::StackName}-probe"],
              [".", ".", ".", "${AWS::StackName}-notify"],
              [".", ".", ".", "${AWS::StackName}-gate"]]}}]}

Outputs:
  SignalTopic:
    Description: Subscribe programs to this. Each message is a report in JSON
    Value: !Ref Signals
  MailTopic:
    Description: Subscribe email addresses to this. Each message is a report as readable text
    Value: !Ref Mail
  ChatTopic:
    Description: Give this to a Slack or Teams channel in Amazon Q Developer in chat applications
    Value: !Ref Chat
  StackNotificationTopic:
    Description: For a stack's NotificationARNs
    Value: !Ref StackNotifications
  GateArn:
    Description: The function that Step Functions, CodePipeline and custom resources call
    Value: !GetAtt Gate.Arn
  WaitPolicyArn:
    Description: Attach this to whoever waits through the service with the CLI or Terraform
    Value: !Ref WaitPolicy
  ClientPolicyArn:
    Description: The wait policy, and invoking the gate
    Value: !Ref ClientPolicy
  ClientRoleArn:
    Condition: HasClientRole
    Description: Give this as --service-role in the watched accounts
    Value: !GetAtt ClientRole.Arn
  RedrivePolicyArn:
    Description: Attach this and the wait policy to whoever runs deploywatch redrive
    Value: !Ref RedrivePolicy
  HubRoleArn:
    Description: A parameter of the member template
    Value: !GetAtt ProbeRole.Arn
  TemplateVersion:
    Description: Tells the CLI which upgrade steps this stack has had
    Value: "2"
