//! Comparison rules that hold only for some resource types. Prefer a general rule; every row here must give its reason.

use crate::path::{Part, Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    /// The order of this list matters, whatever the schema says.
    Ordered,
    /// The order of this list does not matter.
    Unordered,
    /// AWS adds members to this list.
    Filled,
    /// A free-form document whose every key counts, and whose lists are sets.
    Filter,
    /// A free-form document whose every key counts.
    Program,
    /// AWS adds keys to this document, and sorts its lists.
    Completed,
    AnyCase,
    /// It is not read back when it has this value.
    OmittedWhen(&'static str),
    /// AWS inserts this word into the value.
    Inserts(&'static str),
    /// Only this many words at the start of the value are compared.
    FirstWords(usize),
    /// AWS rounds it down to a multiple of this.
    RoundedDown(i64),
    /// The account's own id is read back as this.
    OwnAccountAs(&'static str),
    /// It is read back under this name.
    RenamedTo(&'static str),
    /// The read handler does not return it.
    NotRead,
}

use Quirk::*;

/// A row: the types without `AWS::`, where `*` ends a prefix; the last keys of the paths; the quirk; and the reason.
type Row = (&'static str, &'static str, Quirk, &'static str);

#[rustfmt::skip]
const TABLE: &[Row] = &[
    ("*", "Command Commands Args Arguments EntryPoint Entrypoint ContainerArguments ContainerEntrypoint", Ordered, "a command line has an order"),
    ("*", "SubnetIds Subnets SecurityGroupIds SecurityGroups VpcSecurityGroupIds AvailabilityZones EnableCloudwatchLogsExports", Unordered, "the service keeps these as sets"),
    ("AppSync::Resolver", "PipelineConfig/Functions", Ordered, "the functions run in this order"),
    ("Amplify::App", "CustomRules", Ordered, "the first rule that matches applies"),
    ("CloudFront::Distribution Lightsail::Distribution", "CacheBehaviors Members/Items", Ordered, "the first that matches applies"),
    ("CodePipeline::Pipeline SSMContacts::*", "Stages", Ordered, "the stages run in this order"),
    ("ARCRegionSwitch::Plan AppTest::TestCase EMR::Cluster", "Steps BootstrapActions", Ordered, "the steps run in this order"),
    ("DynamoDB::*", "KeySchema", Ordered, "the partition key comes first"),
    ("EC2::DHCPOptions", "DomainNameServers", Ordered, "the servers are tried in this order"),
    ("Glue::Table Glue::Partition", "Columns PartitionKeys SortColumns Values", Ordered, "columns are read by position"),
    ("Lambda::Function", "Layers", Ordered, "a later layer overwrites an earlier one"),
    ("Logs::Transformer", "TransformerConfig", Ordered, "the processors run in this order"),
    ("ECS::Service", "PlacementStrategies", Ordered, "the strategies apply in this order"),
    ("AutoScaling::AutoScalingGroup", "MetricsCollection NotificationConfigurations LoadBalancerNames", Unordered, "Auto Scaling keeps these as sets"),
    ("Backup::*", "BackupPlanRule Resources ResourceTypes", Unordered, "each rule applies by itself"),
    ("IoT::ThingType", "SearchableAttributes", Unordered, "IoT sorts them"),
    ("Lambda::Url S3::Bucket", "AllowHeaders AllowMethods AllowOrigins ExposeHeaders AllowedHeaders AllowedMethods AllowedOrigins ExposedHeaders", Unordered, "a request may match any member"),
    ("MemoryDB::ACL", "UserNames", Unordered, "MemoryDB keeps them as a set"),
    ("S3::Bucket S3Express::*", "AnalyticsConfigurations IntelligentTieringConfigurations InventoryConfigurations MetricsConfigurations OptionalFields TagFilters Tierings Transitions NoncurrentVersionTransitions LifecycleConfiguration/Rules LambdaConfigurations QueueConfigurations TopicConfigurations", Unordered, "each applies by itself, and S3 lists them in its own order"),
    ("Batch::JobDefinition", "Environment", Unordered, "variables are known by name"),
    ("ServiceDiscovery::Service", "DnsRecords", Unordered, "records are known by type"),
    ("Cognito::UserPool", "Schema", Filled, "Cognito adds its standard attributes"),
    ("Cognito::UserPoolUser", "UserAttributes", Filled, "Cognito adds the user's id, and what it has verified"),
    ("EC2::Instance", "BlockDeviceMappings Volumes", Filled, "the image's volumes and attached ones are listed too"),
    ("ElasticLoadBalancingV2::*", "LoadBalancerAttributes TargetGroupAttributes ListenerAttributes", Filled, "every attribute is listed, with its default"),
    ("ElasticBeanstalk::*", "OptionSettings", Filled, "every option is listed, with its default"),
    ("KinesisFirehose::DeliveryStream", "Processors/Parameters", Filled, "Firehose adds each processor's defaults"),
    ("RDS::OptionGroup", "OptionSettings", Filled, "every setting is listed, with its default"),
    ("GuardDuty::Detector", "Features AdditionalConfiguration", Filled, "every feature is listed, enabled or not"),
    ("Events::* SNS::Subscription Pipes::Pipe Lambda::EventSourceMapping", "EventPattern FilterPolicy Filters/Pattern", Filter, "one more key narrows a filter"),
    ("OpenSearchServerless::*", "Policy", Filter, "its lists are sets"),
    ("StepFunctions::StateMachine", "Definition", Program, "one more key changes what it does"),
    ("CE::CostCategory", "Rules SplitChargeRules", Completed, "Cost Explorer fills in each rule's type"),
    ("RDS::* DocDB::* Neptune::* Redshift::* ElastiCache::* MemoryDB::* DMS::* DAX::*", "DBSubnetGroupName DBParameterGroupName DBClusterParameterGroupName DBClusterIdentifier DBInstanceIdentifier OptionGroupName CacheSubnetGroupName CacheParameterGroupName SubnetGroupName ParameterGroupName ClusterSubnetGroupName ClusterName ClusterIdentifier EndpointIdentifier ReplicationSubnetGroupIdentifier Family", AnyCase, "these services store names in lower case"),
    ("Route53::*", "Name", AnyCase, "DNS ignores case"),
    ("WAFv2::*", "SingleHeader/Name SingleQueryArgument/Name", AnyCase, "WAF stores these names in lower case"),
    ("SES::ConfigurationSetEventDestination", "MatchingEventTypes", AnyCase, "SES reads them back in its first API's spelling"),
    ("DynamoDB::*", "SSESpecification/SSEEnabled", OmittedWhen("false"), "a table on the key that AWS owns has no such setting"),
    ("ElastiCache::User MemoryDB::User", "AccessString", Inserts("-@all"), "the service spells out that the rest is denied"),
    ("EC2::KeyPair", "PublicKeyMaterial", FirstWords(2), "EC2 replaces the key's comment"),
    ("AppSync::ApiKey", "Expires", RoundedDown(3600), "AppSync rounds it down to the hour"),
    ("InspectorV2::CisScanConfiguration", "Targets/AccountIds", OwnAccountAs("SELF"), "Inspector calls its own account so"),
    ("GuardDuty::Filter", "Gte", RenamedTo("GreaterThanOrEqual"), "GuardDuty has replaced this name"),
    ("GuardDuty::Filter", "Gt", RenamedTo("GreaterThan"), "GuardDuty has replaced this name"),
    ("GuardDuty::Filter", "Lte", RenamedTo("LessThanOrEqual"), "GuardDuty has replaced this name"),
    ("GuardDuty::Filter", "Lt", RenamedTo("LessThan"), "GuardDuty has replaced this name"),
    ("GuardDuty::Filter", "Eq", RenamedTo("Equals"), "GuardDuty has replaced this name"),
    ("GuardDuty::Filter", "Neq", RenamedTo("NotEquals"), "GuardDuty has replaced this name"),
    ("*", "MasterUserPassword", NotRead, "no database service returns its password"),
];

/// One type's rows.
#[derive(Clone, Debug)]
pub struct Quirks(Vec<(Vec<&'static str>, Quirk, &'static str)>);

pub fn of(type_name: &str) -> Quirks {
    let name = type_name.strip_prefix("AWS::").unwrap_or(type_name);
    let applies = |types: &str| {
        types.split(' ').any(|own| own.strip_suffix('*').map_or(own == name, |prefix| name.starts_with(prefix)))
    };
    let rows = TABLE.iter().filter(|(types, ..)| applies(types));
    Quirks(
        rows.flat_map(|(_, paths, quirk, why)| paths.split(' ').map(|path| (path.rsplit('/').collect(), *quirk, *why)))
            .collect(),
    )
}

impl Quirks {
    /// The quirks of a path, each with its reason.
    pub fn at<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = (Quirk, &'static str)> + 'a {
        let ends_with = move |ending: &[&str]| {
            let mut keys = path
                .0
                .iter()
                .rev()
                .filter_map(|part| if let Part::Key(key) = part { Some(key.as_str()) } else { None });
            ending.iter().all(|key| keys.next() == Some(key))
        };
        self.0.iter().filter(move |(ending, ..)| ends_with(ending)).map(|(_, quirk, why)| (*quirk, *why))
    }

    pub fn why(&self, path: &Path, wanted: Quirk) -> Option<&'static str> {
        self.at(path).find(|(quirk, _)| *quirk == wanted).map(|(_, why)| why)
    }
}
