variable "manifests" {
  type = map(string)
}

locals {
  decoded = { for name, text in var.manifests : name => yamldecode(text) }
  user_data = {
    for name, manifest in local.decoded :
    name => base64encode(yamlencode(merge(manifest.metadata, { replicas = manifest.spec.replicas })))
  }
}

output "manifest_count" {
  value = length(local.decoded)

  precondition {
    condition     = alltrue([for name, manifest in local.decoded : manifest.metadata.name == name])
    error_message = "A manifest is filed under its own name."
  }

  precondition {
    condition     = alltrue([for manifest in local.decoded : manifest.spec.replicas >= 1 && length(manifest.spec.ports) > 0])
    error_message = "A deployment has a replica and a port."
  }

  precondition {
    condition     = alltrue([for text in local.user_data : length(text) <= 16384])
    error_message = "User data has at most 16 KB."
  }
}
