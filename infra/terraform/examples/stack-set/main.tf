terraform {
  required_providers {
    deploywatch = { source = "local/deploywatch/deploywatch" }
  }
}

variable "regions" {
  type    = list(string)
  default = ["us-east-1"]
}

resource "deploywatch_resource" "network" {
  type_name = "AWS::CloudFormation::StackSet"
  properties = jsonencode({
    StackSetName    = "network"
    PermissionModel = "SERVICE_MANAGED"
    AutoDeployment  = { Enabled = true, RetainStacksOnAccountRemoval = false }
    TemplateURL     = "https://templates.s3.amazonaws.com/network.yaml"
    StackInstancesGroup = [{
      DeploymentTargets = { OrganizationalUnitIds = ["ou-ab12-cd34ef56"] }
      Regions           = var.regions
    }]
  })
}

resource "deploywatch_wait" "network" {
  kind     = "stack-set"
  target   = deploywatch_resource.network.id
  triggers = { properties = deploywatch_resource.network.properties }
}

output "groups" {
  value = deploywatch_wait.network.stack_instances_group
}
