# What deploywatch knows of Terraform's resource types. src/types.rs explains each field.
#
# The source `aws, schema` is what `tofu providers schema` prints for the AWS provider 6.46.0. The provider `awscc` makes its
# attributes from the properties of the CloudFormation type that the source names.

# The types whose resources are members of a release.
members:
  - types: aws_cloudformation_stack
    kind: stack
    name: name
    source: aws, schema
  - types: aws_serverlessapplicationrepository_cloudformation_stack
    kind: stack
    name: name
    name_prefix: serverlessrepo-
    source: aws, schema. The Serverless Application Repository puts this prefix before the name of each of its stacks
  - types: awscc_cloudformation_stack
    kind: stack
    name: stack_name
    import: id
    source: awscc, AWS::CloudFormation::Stack's StackName

  - types: aws_cloudformation_stack_set
    kind: stack-set
    name: name
    create: healthy
    source: aws, schema. CreateStackSet returns no operation id
  - types: awscc_cloudformation_stack_set
    kind: stack-set
    name: stack_set_name
    create: healthy
    import: id
    source: awscc, AWS::CloudFormation::StackSet's StackSetName
  - types: aws_cloudformation_stack_set_instance
    kind: stack-set
    name: stack_set_name
    part: instance
    source: aws, schema. Its `region` is the older name of `stack_set_instance_region`
  - types: aws_cloudformation_stack_instances
    kind: stack-set
    name: stack_set_name
    part: instances
    source: aws, schema

  - types: aws_config_conformance_pack
    kind: pack
    name: name
    source: aws, schema
  - types: awscc_config_conformance_pack
    kind: pack
    name: conformance_pack_name
    source: awscc, AWS::Config::ConformancePack's ConformancePackName
  - types: aws_config_organization_conformance_pack
    kind: org-pack
    name: name
    source: aws, schema
  - types: awscc_config_organization_conformance_pack
    kind: org-pack
    name: organization_conformance_pack_name
    source: awscc, AWS::Config::OrganizationConformancePack's OrganizationConformancePackName
  - types: aws_config_organization_managed_rule aws_config_organization_custom_rule aws_config_organization_custom_policy_rule
    kind: org-rule
    name: name
    source: aws, schema

  - types: aws_acm_certificate
    kind: certificate
    name: arn
    source: aws, schema
  - types: awscc_certificatemanager_certificate
    kind: certificate
    name: certificate_arn
    source: awscc, AWS::CertificateManager::Certificate
  - types: aws_acm_certificate_validation
    kind: certificate
    name: certificate_arn
    part: validation
    create: healthy
    source: aws, schema. It only waits for the certificate to be issued

  - types: aws_ecs_service
    kind: ecs-service
    name: name
    cluster: cluster
    unless: [/deployment_controller/0/type, EXTERNAL]
    source: aws, schema. ECS does not know how the deployments of an external controller end
  - types: awscc_ecs_service
    kind: ecs-service
    name: service_name
    cluster: cluster
    unless: [/deployment_controller/type, EXTERNAL]
    import: id
    source: awscc, AWS::ECS::Service's ServiceName and Cluster
  - types: aws_ecs_express_gateway_service
    kind: ecs-service
    name: service_arn
    import: id
    source: aws, schema

  - types: aws_autoscaling_group
    kind: instance-refresh
    name: name
    only_with: instance_refresh
    create: healthy
    only_if_changed: true
    source: aws, schema. The provider starts a refresh on an update, and does not wait for it (hashicorp/terraform-provider-aws#42355)
  - types: aws_servicecatalog_provisioned_product
    kind: provisioned-product
    name: name
    import: id
    source: aws, schema
  - types: awscc_servicecatalog_cloudformation_provisioned_product
    kind: provisioned-product
    name: provisioned_product_name
    import: id
    source: awscc, AWS::ServiceCatalog::CloudFormationProvisionedProduct's ProvisionedProductName
  - types: aws_controltower_baseline
    kind: control-tower
    name: operation_identifier
    only_if_changed: true
    import: id
    source: aws, schema. The provider's controls and landing zones keep no such id

# What `check`, and the refusal before a command, need to know of a kind.
kinds:
  - kind: stack
    is_costly_to_replace: true
    takes_one_operation: true
    blocked: [UPDATE_ROLLBACK_FAILED, ROLLBACK_COMPLETE, ROLLBACK_FAILED, DELETE_FAILED]
    source: CloudFormation's user guide, stack status codes
  - kind: stack-set
    is_costly_to_replace: true
    takes_one_operation: true
    source: UpdateStackSet's OperationInProgressException
  - kind: pack
    is_costly_to_replace: true
    takes_one_operation: true
    source: PutConformancePack's ResourceInUseException
  - kind: org-pack
    is_costly_to_replace: true
    takes_one_operation: true
    source: PutOrganizationConformancePack's ResourceInUseException
  - kind: org-rule
    is_costly_to_replace: true
    takes_one_operation: true
    source: PutOrganizationConfigRule's ResourceInUseException
  - kind: provisioned-product
    takes_one_operation: true
    source: Service Catalog's API reference, the status UNDER_CHANGE

# The attributes that say what is running. A path has no indexes. One whose difference can last although the change is live
# must not be here, such as a launch template's version, which can be written as `$Latest`.
running:
  - types: aws_db_instance aws_rds_cluster_instance
    attributes: engine_version instance_class
    source: aws, schema. The provider exits 0 after an upgrade that RDS gave up
  - types: aws_rds_cluster
    attributes: engine_version db_cluster_instance_class
    source: aws, schema
  - types: aws_rds_global_cluster
    attributes: engine_version
    source: aws, schema
  - types: aws_elasticache_cluster aws_elasticache_replication_group
    attributes: engine_version node_type
    source: aws, schema
  - types: aws_elasticache_serverless_cache
    attributes: major_engine_version
    source: aws, schema
  - types: aws_sagemaker_endpoint
    attributes: endpoint_config_name
    source: aws, schema. The provider exits 0 after SageMaker has rolled back
  - types: aws_apprunner_service
    attributes: source_configuration.image_repository.image_identifier source_configuration.code_repository.source_code_version.value
    source: aws, schema
  - types: aws_elastic_beanstalk_environment
    attributes: version_label solution_stack_name platform_arn
    source: aws, schema
  - types: aws_opensearch_domain
    attributes: engine_version cluster_config.instance_type
    source: aws, schema
  - types: aws_elasticsearch_domain
    attributes: elasticsearch_version cluster_config.instance_type
    source: aws, schema
  - types: aws_msk_cluster
    attributes: kafka_version broker_node_group_info.instance_type configuration_info.arn configuration_info.revision
    source: aws, schema
  - types: aws_eks_cluster
    attributes: version
    source: aws, schema
  - types: aws_eks_node_group
    attributes: version release_version
    source: aws, schema
  - types: aws_eks_addon
    attributes: addon_version
    source: aws, schema
  - types: aws_ecs_service
    attributes: task_definition
    source: aws, schema
  - types: aws_ecs_express_gateway_service
    attributes: primary_container.image
    source: aws, schema
  - types: aws_lambda_function
    attributes: image_uri runtime
    source: aws, schema
  - types: aws_lambda_alias
    attributes: function_version
    source: aws, schema
