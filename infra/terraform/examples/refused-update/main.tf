terraform {
  required_providers {
    deploywatch = { source = "local/deploywatch/deploywatch" }
  }
}

variable "instance_arn" {
  type = string
}

variable "queue_arn" {
  type = string
}

variable "name" {
  type    = string
  default = "Support"
}

resource "deploywatch_resource" "profile" {
  type_name = "AWS::Connect::RoutingProfile"
  properties = jsonencode({
    InstanceArn             = var.instance_arn
    Name                    = var.name
    Description             = "First line"
    DefaultOutboundQueueArn = var.queue_arn
    MediaConcurrencies      = [{ Channel = "VOICE", Concurrency = 1 }]
  })
}
