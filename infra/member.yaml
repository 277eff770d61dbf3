AWSTemplateFormatVersion: "2010-09-09"
Description: Forwards this account's deployment events to the deploywatch service (the hub), and gives the service a read-only role

Parameters:
  HubAccount:
    Type: String
    AllowedPattern: ^\d{12}$
    Description: The id of the hub's account
  HubRegion:
    Type: String
    AllowedPattern: ^[a-z0-9-]+$
    Description: The region of the hub's stack
  HubStack:
    Type: String
    Default: deploywatch
    Description: The name of the hub's stack
  HubRoleArn:
    Type: String
    AllowedPattern: ^arn:[\w-]+:iam::\d{12}:role/.+$
    Description: The output HubRoleArn of the hub's stack
  HubRolePath:
    Type: String
    Default: /
    AllowedPattern: ^/([\w+=,.@-]+/)*$
    Description: It must equal the parameter RolePath of the hub's stack
  RolePath:
    Type: String
    Default: /
    AllowedPattern: ^/([\w+=,.@-]+/)*$
    Description: The IAM path of this template's roles. It must equal the parameter MemberRolePath of the hub's stack
  PermissionsBoundaryName:
    Type: String
    Default: ""
    AllowedPattern: ^([\w+=,.@-][\w+=,.@/-]*)?$
    Description: The name of a policy in each account to set as the roles' permissions boundary, with its path if it has one, as in team/boundary
  MemberRoleName:
    Type: String
    Default: deploywatch-member
    Description: It must equal the parameter MemberRoleName of the hub's stack
  RoleRegion:
    Type: String
    Default: ""
    AllowedPattern: ^[a-z0-9-]*$
    Description: If you deploy this template to several regions, name one of them here. Only its stack creates the role, because IAM roles are global

Conditions:
  InHubAccount: !Equals [!Ref AWS::AccountId, !Ref HubAccount]
  InHubRegion: !Equals [!Ref AWS::Region, !Ref HubRegion]
  # The hub, which is the account and region of the service, gets its own events and reads its own account without this
  # template.
  Forwards: !Not [!And [!Condition InHubAccount, !Condition InHubRegion]]
  InRoleRegion: !Or [!Equals [!Ref RoleRegion, ""], !Equals [!Ref RoleRegion, !Ref AWS::Region]]
  HasBoundary: !Not [!Equals [!Ref PermissionsBoundaryName, ""]]
  # The default path is left unset, because CloudFormation replaces a role whose Path property changes.
  HasRolePath: !Not [!Equals [!Ref RolePath, /]]
  MakesRole: !And [!Not [!Condition InHubAccount], !Condition InRoleRegion]

Resources:
  MemberRole:
    Type: AWS::IAM::Role
    Condition: MakesRole
    Properties:
      RoleName: !Ref MemberRoleName
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If
        - HasBoundary
        - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}
        - !Ref AWS::NoValue
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          # IAM stores a role that is named as a principal by its unique id, so a hub that was deleted and deployed
          # again would not be trusted. A condition on the ARN also matches the new hub's role.
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${HubAccount}:root"}
            Condition:
              ArnLike:
                aws:PrincipalArn:
                  - !Ref HubRoleArn
                  - !Sub arn:${AWS::Partition}:iam::${HubAccount}:role${HubRolePath}${HubStack}-ProbeRole-*
                  # The emulator ministack gives this key the session's ARN. On AWS it is always the role's.
                  - !Sub arn:${AWS::Partition}:sts::${HubAccount}:assumed-role/${HubStack}-ProbeRole-*
      Policies:
        - PolicyName: read
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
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

  ForwardRole:
    Type: AWS::IAM::Role
    Condition: Forwards
    Properties:
      Path: !If [HasRolePath, !Ref RolePath, !Ref AWS::NoValue]
      PermissionsBoundary: !If
        - HasBoundary
        - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PermissionsBoundaryName}
        - !Ref AWS::NoValue
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: events.amazonaws.com}}
      Policies:
        - PolicyName: forward
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: events:PutEvents
                Resource: !Sub arn:${AWS::Partition}:events:${HubRegion}:${HubAccount}:event-bus/${HubStack}-members

  StatusRule:
    Type: AWS::Events::Rule
    Condition: Forwards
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
        - Id: hub
          Arn: !Sub arn:${AWS::Partition}:events:${HubRegion}:${HubAccount}:event-bus/${HubStack}-members
          RoleArn: !GetAtt ForwardRole.Arn

  CallRule:
    Type: AWS::Events::Rule
    Condition: Forwards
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
        - Id: hub
          Arn: !Sub arn:${AWS::Partition}:events:${HubRegion}:${HubAccount}:event-bus/${HubStack}-members
          RoleArn: !GetAtt ForwardRole.Arn

  HeartbeatRule:
    Type: AWS::Events::Rule
    Condition: Forwards
    Properties:
      Description: Asks the hub to list this account's resources every five minutes, in case their events are missing
      ScheduleExpression: rate(15 minutes)
      Targets:
        - Id: hub
          Arn: !Sub arn:${AWS::Partition}:events:${HubRegion}:${HubAccount}:event-bus/${HubStack}-members
          RoleArn: !GetAtt ForwardRole.Arn
