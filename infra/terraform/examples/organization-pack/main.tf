terraform {
  required_providers {
    deploywatch = { source = "local/deploywatch/deploywatch" }
  }
}

variable "max_key_age" {
  type    = string
  default = "90"
}

resource "deploywatch_organization_conformance_pack" "cis" {
  name             = "cis"
  template_s3_uri  = "s3://packs/cis.yaml"
  input_parameters = { MaxAccessKeyAge = var.max_key_age }
}

# This is what fails the apply. The pack itself is never tainted.
resource "deploywatch_wait" "cis" {
  kind   = "org-pack"
  target = deploywatch_organization_conformance_pack.cis.name
  since  = deploywatch_organization_conformance_pack.cis.deployed_at
}
