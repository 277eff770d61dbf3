terraform {
  required_providers {
    deploywatch = { source = "local/deploywatch/deploywatch" }
  }
}

variable "client_secret" {
  type      = string
  sensitive = true
}

variable "reference" {
  type    = string
  default = "corp"
}

resource "deploywatch_resource" "sign_in" {
  type_name = "AWS::EC2::VerifiedAccessTrustProvider"
  properties = jsonencode({
    PolicyReferenceName   = var.reference
    TrustProviderType     = "user"
    UserTrustProviderType = "oidc"
    OidcOptions           = { Issuer = "https://id.example.com", ClientId = "app" }
  })
  sensitive_properties = jsonencode({ OidcOptions = { ClientSecret = var.client_secret } })
}
