terraform {
  required_providers {
    deploywatch = { source = "local/deploywatch/deploywatch" }
  }
}

variable "max_key_age" {
  type    = string
  default = "90"
}

variable "max_failed" {
  type    = string
  default = "0"
}

resource "deploywatch_organization_conformance_pack" "cis" {
  name             = "cis"
  template_s3_uri  = "s3://packs/cis.yaml"
  input_parameters = { MaxAccessKeyAge = var.max_key_age }
  max_failed       = var.max_failed
}
