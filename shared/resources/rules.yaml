# Rules for what AWS does to the properties of some types. "Rules of your own" in docs/reference/diff-rules.md gives the format.
# Prefer a general rule in src/compare to a row here. Every row must give its reason and its source.

# Lists whose order matters
- types: "*"
  paths: Command Commands Args Arguments EntryPoint Entrypoint ContainerArguments ContainerEntrypoint
  rule: ordered
  why: a command line has an order
  source: Inferred from what the property does; no recording confirms it
- types: AppSync::Resolver
  paths: PipelineConfig/Functions
  rule: ordered
  why: the functions run in this order
  source: Terraform AWS provider 6.46.0, lists of aws_appsync_resolver
- types: Amplify::App
  paths: CustomRules
  rule: ordered
  why: the first rule that matches applies
  source: Terraform AWS provider 6.46.0, lists of aws_amplify_app
- types: CloudFront::Distribution Lightsail::Distribution
  paths: CacheBehaviors Members/Items
  rule: ordered
  why: the first that matches applies
  source: The description of PathPattern in the registry schema
- types: CodePipeline::Pipeline SSMContacts::*
  paths: Stages
  rule: ordered
  why: the stages run in this order
  source: Inferred from what the property does; no recording confirms it
- types: ARCRegionSwitch::Plan AppTest::TestCase EMR::Cluster
  paths: Steps BootstrapActions
  rule: ordered
  why: the steps run in this order
  source: Inferred from what the property does; no recording confirms it
- types: DynamoDB::*
  paths: KeySchema
  rule: ordered
  why: the partition key comes first
  source: AWS API reference, DynamoDB CreateTable
- types: EC2::DHCPOptions
  paths: DomainNameServers
  rule: ordered
  why: the servers are tried in this order
  source: Terraform AWS provider 6.46.0, lists of aws_vpc_dhcp_options
- types: Glue::Table Glue::Partition
  paths: Columns PartitionKeys SortColumns Values
  rule: ordered
  why: columns are read by position
  source: AWS API reference, Glue PartitionInput
- types: Lambda::Function
  paths: Layers
  rule: ordered
  why: a later layer overwrites an earlier one
  source: Terraform AWS provider 6.46.0, lists of aws_lambda_function
- types: Logs::Transformer
  paths: TransformerConfig
  rule: ordered
  why: the processors run in this order
  source: AWS API reference, CloudWatch Logs PutTransformer
- types: ECS::Service
  paths: PlacementStrategies
  rule: ordered
  why: the strategies apply in this order
  source: Terraform AWS provider 6.46.0, lists of aws_ecs_service
- types: Cases::Layout
  paths: Fields
  rule: ordered
  why: the fields are shown in this order
  source: The property's description in the registry schema

# Lists whose order does not matter, although the schema may say so and src/compare/order.rs does not know them
- types: AutoScaling::AutoScalingGroup
  paths: MetricsCollection
  rule: unordered
  why: Auto Scaling keeps these as sets
  source: Terraform AWS provider 6.46.0, sets of aws_autoscaling_group
- types: Backup::*
  paths: BackupPlanRule
  rule: unordered
  why: each rule applies by itself
  source: Terraform AWS provider 6.46.0, sets of aws_backup_plan
- types: S3::Bucket S3Express::*
  paths: OptionalFields Tierings LifecycleConfiguration/Rules
  rule: unordered
  why: each applies by itself, and S3 lists them in its own order
  source: Terraform AWS provider 6.46.0, sets of aws_s3_bucket_inventory and
    aws_s3_bucket_intelligent_tiering_configuration; the lifecycle rules are inferred
- types: ServiceDiscovery::Service
  paths: DnsRecords
  rule: unordered
  why: records are known by type
  source: Inferred from what the property does; no recording confirms it
- types: ImageBuilder::*
  paths: Distributions
  rule: unordered
  why: Image Builder keeps these as sets
  source: Terraform AWS provider 6.46.0, sets of aws_imagebuilder_distribution_configuration
- types: NetworkFirewall::FirewallPolicy
  paths: StatelessDefaultActions StatelessFragmentDefaultActions
  rule: unordered
  why: Network Firewall keeps the actions as a set
  source: Terraform AWS provider 6.46.0, sets of aws_networkfirewall_firewall_policy
- types: SecurityLake::Subscriber
  paths: Sources
  rule: unordered
  why: Security Lake keeps them as a set
  source: Terraform AWS provider 6.46.0, sets of aws_securitylake_subscriber
- types: Evidently::Feature
  paths: Variations
  rule: unordered
  why: variations are known by name
  source: Terraform AWS provider 6.46.0, sets of aws_evidently_feature

# What AWS adds
- types: Cognito::UserPool
  paths: Schema
  rule: filled
  why: Cognito adds its standard attributes
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: EC2::Instance
  paths: BlockDeviceMappings Volumes
  rule: filled
  why: the image's volumes and attached ones are listed too
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: KinesisFirehose::DeliveryStream
  paths: Processors/Parameters
  rule: filled
  why: Firehose adds each processor's defaults
  source: Inferred from what the property does; no recording confirms it
- types: GuardDuty::Detector
  paths: Features AdditionalConfiguration
  rule: filled
  why: every feature is listed, enabled or not
  source: Inferred from what the property does; no recording confirms it
- types: CertificateManager::Certificate
  paths: SubjectAlternativeNames
  rule: {includes: DomainName}
  why: ACM lists the main domain among the alternative names
  source: Terraform AWS provider 6.46.0, aws_acm_certificate
- types: CloudTrail::Trail
  paths: EventSelectors
  rule: {empty-means: [{IncludeManagementEvents: true, ReadWriteType: All}]}
  why: a trail without selectors has the default one
  source: AWS API reference, CloudTrail EventSelector
- types: ECS::TaskDefinition
  paths: PortMappings/HostPort
  rule: {zero-means: ContainerPort}
  why: ECS fills in the container's port
  source: Terraform AWS provider 6.46.0, aws_ecs_task_definition
- types: RDS::DBInstance
  paths: /AllocatedStorage
  rule: {grows-up-to: MaxAllocatedStorage}
  why: storage autoscaling has raised it within its limit
  source: Terraform AWS provider 6.46.0, aws_db_instance

# Documents
- types: Events::* SNS::Subscription Pipes::Pipe Lambda::EventSourceMapping
  paths: EventPattern FilterPolicy Filters/Pattern
  rule: filter
  why: one more key narrows a filter
  source: Inferred from what the property does; no recording confirms it
- types: OpenSearchServerless::*
  paths: Policy
  rule: filter
  why: its lists are sets
  source: Inferred from what the property does; no recording confirms it
- types: StepFunctions::StateMachine
  paths: Definition
  rule: program
  why: one more key changes what it does
  source: Inferred from what the property does; no recording confirms it
- types: StepFunctions::StateMachine
  paths: /Definition /DefinitionString
  rule: {substituted-from: DefinitionSubstitutions}
  why: Step Functions stores the definition with its substitutions made
  source: CloudFormation template reference, DefinitionSubstitutions
- types: CloudFormation::StackSet
  paths: /TemplateBody
  rule: program
  why: a template is the same in JSON and in YAML
  source: Terraform AWS provider 6.46.0, aws_cloudformation_stack_set
- types: CE::CostCategory
  paths: Rules SplitChargeRules
  rule: completed
  why: Cost Explorer fills in each rule's type
  source: Inferred from what the property does; no recording confirms it
- types: DMS::ReplicationTask DMS::ReplicationConfig
  paths: ReplicationTaskSettings ReplicationSettings
  rule: completed
  why: DMS fills in every setting
  source: aws-cloudformation/cloudformation-coverage-roadmap, issue 2563

# What AWS respells
- types: RDS::* DocDB::* Neptune::* Redshift::* ElastiCache::* MemoryDB::* DMS::* DAX::*
  paths: DBSubnetGroupName DBParameterGroupName DBClusterParameterGroupName DBClusterIdentifier DBInstanceIdentifier
    OptionGroupName CacheSubnetGroupName CacheParameterGroupName SubnetGroupName ParameterGroupName
    ClusterSubnetGroupName ClusterName ClusterIdentifier EndpointIdentifier ReplicationSubnetGroupIdentifier Family
    ReplicationGroupId GlobalClusterIdentifier SourceDBClusterIdentifier
  rule: any-case
  why: these services store names in lower case
  source: AWS API reference, RDS CreateDBInstance and ElastiCache CreateCacheSubnetGroup; recorded read-backs
- types: Route53::*
  paths: Name
  rule: any-case
  why: DNS ignores case
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: WAFv2::*
  paths: SingleHeader/Name SingleQueryArgument/Name
  rule: any-case
  why: WAF stores these names in lower case
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: ECS::Service
  paths: PlacementStrategies/Field
  rule: any-case
  why: ECS reads the field back in another case
  source: Inferred from what the property does; no recording confirms it
- types: Synthetics::Canary
  paths: Schedule/Expression
  rule: {synonyms: ['rate(0 minute)', 'rate(0 hour)']}
  why: both run the canary once
  source: Terraform AWS provider 6.46.0, aws_synthetics_canary
- types: ECS::TaskDefinition AppRunner::Service
  paths: Cpu
  rule: {times1024: vCPU}
  why: the service reads it back in CPU units
  source: AWS API reference, ECS RegisterTaskDefinition and App Runner InstanceConfiguration
- types: ECS::TaskDefinition AppRunner::Service
  paths: Memory
  rule: {times1024: GB}
  why: the service reads it back in MiB
  source: AWS API reference, ECS RegisterTaskDefinition and App Runner InstanceConfiguration
- types: Route53::*
  paths: HostedZoneId
  rule: {optional-prefix: /hostedzone/}
  why: Route 53 gives an id with or without its prefix
  source: Terraform AWS provider 6.46.0, aws_route53_record
- types: CloudFront::Distribution
  paths: PathPattern
  rule: {optional-prefix: /}
  why: CloudFront treats a pattern the same with and without its first slash
  source: The property's description in the registry schema
- types: DataSync::*
  paths: Subdirectory
  rule: {optional-suffix: /}
  why: the service adds a last slash
  source: Terraform AWS provider 6.46.0, aws_datasync_location_s3
- types: ElastiCache::User MemoryDB::User
  paths: AccessString
  rule: {inserts: '-@all'}
  why: the service spells out that the rest is denied
  source: Inferred from what the property does; no recording confirms it
- types: EC2::KeyPair
  paths: PublicKeyMaterial
  rule: {first-words: 2}
  why: EC2 replaces the key's comment
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: AppSync::ApiKey
  paths: Expires
  rule: {rounded-down: 3600}
  why: AppSync rounds it down to the hour
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: InspectorV2::CisScanConfiguration
  paths: Targets/AccountIds
  rule: {own-account-as: SELF}
  why: Inspector calls its own account so
  source: hashicorp/terraform-provider-awscc, issue 1749
- types: GuardDuty::Filter
  paths: Gte
  rule: {renamed-to: GreaterThanOrEqual}
  why: GuardDuty has replaced this name
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: GuardDuty::Filter
  paths: Gt
  rule: {renamed-to: GreaterThan}
  why: GuardDuty has replaced this name
  source: Inferred from the recording of Gte
- types: GuardDuty::Filter
  paths: Lte
  rule: {renamed-to: LessThanOrEqual}
  why: GuardDuty has replaced this name
  source: Inferred from the recording of Gte
- types: GuardDuty::Filter
  paths: Lt
  rule: {renamed-to: LessThan}
  why: GuardDuty has replaced this name
  source: Inferred from the recording of Gte
- types: GuardDuty::Filter
  paths: Eq
  rule: {renamed-to: Equals}
  why: GuardDuty has replaced this name
  source: Inferred from the recording of Gte
- types: GuardDuty::Filter
  paths: Neq
  rule: {renamed-to: NotEquals}
  why: GuardDuty has replaced this name
  source: Inferred from the recording of Gte

# What AWS does not read back
- types: RDS::DBParameterGroup RDS::DBClusterParameterGroup
  paths: /Parameters/*
  rule: not-read
  why: RDS returns only the parameters that differ from the engine's defaults
  source: aws-cloudformation/cloudformation-coverage-roadmap, issue 1699
- types: DynamoDB::*
  paths: SSESpecification/SSEEnabled
  rule: {omitted-when: false}
  why: a table on the key that AWS owns has no such setting
  source: Recorded read-backs (see docs/contributing/measurements.md)
- types: RDS::DBCluster
  paths: StorageType
  rule: {omitted-when: aurora}
  why: RDS returns only a storage type that is not the default
  source: AWS API reference, RDS DBCluster
- types: DocDB::DBCluster
  paths: StorageType
  rule: {omitted-when: standard}
  why: DocumentDB returns only a storage type that is not the default
  source: AWS API reference, DocumentDB CreateDBCluster
- types: ECS::TaskDefinition
  paths: PortMappings/Protocol
  rule: {omitted-when: tcp}
  why: it is the default protocol
  source: Terraform AWS provider 6.46.0, aws_ecs_task_definition
- types: Batch::JobDefinition
  paths: Environment
  rule: drops-empty-values
  why: Batch drops a variable whose value is empty
  source: Terraform AWS provider 6.46.0, aws_batch_job_definition

# What a patch must not send
- types: "*"
  paths: LaunchTemplateId
  rule: {excludes: LaunchTemplateName}
  why: a launch template is named by its id or by its name
  source: AWS API reference, LaunchTemplateSpecification of Auto Scaling, Batch and EC2
- types: EKS::Nodegroup
  paths: LaunchTemplate/Id
  rule: {excludes: Name}
  why: a launch template is named by its id or by its name
  source: AWS API reference, EKS LaunchTemplateSpecification
- types: OpenSearchService::Domain Elasticsearch::Domain
  paths: /AdvancedOptions/override_main_response_version
  rule: refused
  why: OpenSearch 3 reads it back and refuses it
  source: aws-cloudformation/cloudformation-coverage-roadmap, issue 2469
- types: WAFv2::*
  paths: SearchStringBase64
  rule: {excludes: SearchString}
  why: WAF reads back both forms and accepts one
  source: aws-cloudformation/cloudformation-coverage-roadmap, issue 2537
- types: ElasticLoadBalancingV2::LoadBalancer
  paths: SubnetMappings
  rule: {excludes: Subnets}
  why: subnets are given in one of the two forms
  source: cfn-lint 1.64.0, mutually exclusive properties
- types: EC2::SecurityGroup
  paths: SourceSecurityGroupId
  rule: {excludes: SourceSecurityGroupName}
  why: a group is named by its id or by its name
  source: cfn-lint 1.64.0, mutually exclusive properties
- types: SecretsManager::Secret
  paths: /SecretString
  rule: has-effect
  why: sending it makes a new version of the secret
  source: The property's description in the registry schema
- types: SecretsManager::Secret
  paths: /GenerateSecretString
  rule: create-instruction
  why: sending it generates a new secret
  source: The property's description in the registry schema
- types: Lightsail::Database
  paths: RotateMasterUserPassword
  rule: has-effect
  why: sending it sets the password again
  source: The property's description in the registry schema
- types: MediaLive::SignalMap
  paths: ForceRediscovery
  rule: has-effect
  why: sending it starts a new discovery
  source: The property's description in the registry schema
- types: ECS::Service
  paths: ForceNewDeployment
  rule: has-effect
  why: sending it starts a new deployment
  source: The property's description in the registry schema
- types: EC2::Volume
  paths: /Size
  rule: never-shrinks
  why: a volume can only grow
  source: AWS API reference, EC2 ModifyVolume
- types: RDS::DBInstance
  paths: /AllocatedStorage
  rule: never-shrinks
  why: a database's storage can only grow
  source: AWS API reference, RDS ModifyDBInstance
