terraform {
  required_providers {
    aws         = { source = "hashicorp/aws" }
    deploywatch = { source = "local/deploywatch/deploywatch" }
  }
}

variable "zone_id" {
  type = string
}

variable "names" {
  type    = list(string)
  default = ["example.com", "*.example.com"]
}

resource "aws_acm_certificate" "site" {
  domain_name               = var.names[0]
  subject_alternative_names = var.names
  validation_method         = "DNS"

  lifecycle {
    create_before_destroy = true
  }
}

resource "deploywatch_wait" "records" {
  target  = aws_acm_certificate.site.arn
  until   = "records-ready"
  domains = var.names
}

resource "aws_route53_record" "validation" {
  for_each = deploywatch_wait.records.validation_records
  zone_id  = var.zone_id
  name     = each.value.name
  type     = each.value.type
  records  = [each.value.value]
  ttl      = 300
}

resource "deploywatch_wait" "issued" {
  target     = aws_acm_certificate.site.arn
  depends_on = [aws_route53_record.validation]
}
